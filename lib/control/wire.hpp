// The encoding of start-up and control messages. Every supported platform is little-endian.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "platform/fail.hpp"

namespace boltccl::control {

static_assert(std::endian::native == std::endian::little && sizeof(std::size_t) == 8);

using Bytes = std::vector<std::byte>;

// A struct with `auto fields() { return std::tie(...); }` is encoded field by field.
template <class T>
concept HasFields = requires(T value) { value.fields(); };

template <class T>
concept Sequence = requires(T value) { value.resize(0); };

template <class T>
void append(Bytes& out, const T& value) {
  if constexpr (HasFields<T>) {
    std::apply([&](const auto&... field) { (append(out, field), ...); },
               const_cast<T&>(value).fields());
  } else if constexpr (Sequence<T>) {
    append(out, static_cast<std::uint32_t>(value.size()));
    for (const auto& item : value) append(out, item);
  } else {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_same_v<T, bool>);
    for (const std::byte byte : std::as_bytes(std::span(&value, 1))) out.push_back(byte);
  }
}

template <class T>
Bytes encode(const T& value) {
  Bytes out;
  append(out, value);
  return out;
}

inline void require_bytes(std::span<const std::byte> in, std::size_t needed) {
  if (in.size() < needed) fail(BOLTCCL_MISMATCH, "a peer sent a malformed control message");
}

template <class T>
void take(std::span<const std::byte>& in, T& value) {
  if constexpr (HasFields<T>) {
    std::apply([&](auto&... field) { (take(in, field), ...); }, value.fields());
  } else if constexpr (Sequence<T>) {
    std::uint32_t count = 0;
    take(in, count);
    require_bytes(in, count);
    while (value.size() < count) {
      value.push_back({});
      take(in, value.back());
    }
  } else {
    require_bytes(in, sizeof value);
    std::memcpy(static_cast<void*>(&value), in.data(), sizeof value);
    in = in.subspan(sizeof value);
  }
}

template <class T>
T decode(std::span<const std::byte> in) {
  T value{};
  take(in, value);
  return value;
}

// An Error, or success, as it travels to other ranks.
struct Outcome {
  boltccl_result_t code = BOLTCCL_SUCCESS;
  std::string message;

  static Outcome of(const Error& error) { return {error.code(), error.what()}; }
  auto fields() { return std::tie(code, message); }
  void raise() const {
    if (code != BOLTCCL_SUCCESS) throw Error(code, message);
  }
};

}  // namespace boltccl::control
