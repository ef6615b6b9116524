#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <span>
#include <string_view>

namespace boltccl::control {

// The secret that admits a process to a job.
using Key = std::array<std::byte, 32>;

void fill_random(std::span<std::byte> bytes);

template <class T>
T random_value() {
  T value{};
  fill_random(std::as_writable_bytes(std::span(&value, 1)));
  return value;
}

// A keyed hash, for proofs and for derived keys.
Key sign(const Key& key, std::span<const std::byte> message);
// Takes the same time wherever the two differ.
bool same_secret(const Key& a, const Key& b);

// Any text will do. White space around it does not count, so a pasted copy gives the same key.
Key key_from_text(std::string_view text);
// Makes the file, for its owner alone, if there is none.
Key key_from_file(const std::filesystem::path& path);

}  // namespace boltccl::control
