// What a fuzz target defines, and what it has to hand.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <vector>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace boltccl::fuzz {

using Bytes = std::vector<std::byte>;

// Well-formed inputs, from which the others are bred.
std::vector<Bytes> seeds();

// The input, read piece by piece. Past its end there are zeros.
class Input {
 public:
  Input(const std::uint8_t* data, std::size_t size) : left_(std::as_bytes(std::span(data, size))) {}

  [[nodiscard]] bool empty() const { return left_.empty(); }

  std::span<const std::byte> bytes(std::size_t most) {
    const auto front = left_.first(std::min(most, left_.size()));
    left_ = left_.subspan(front.size());
    return front;
  }
  std::span<const std::byte> rest() { return bytes(left_.size()); }

  template <class T>
  T take() {
    T value{};
    std::ranges::copy(bytes(sizeof value), reinterpret_cast<std::byte*>(&value));
    return value;
  }
  int below(int limit) { return take<std::uint8_t>() % limit; }

 private:
  std::span<const std::byte> left_;
};

inline void require(bool holds, const char* promise) {
  if (holds) return;
  static_cast<void>(std::fprintf(stderr, "broken: %s\n", promise));
  std::abort();
}

}  // namespace boltccl::fuzz
