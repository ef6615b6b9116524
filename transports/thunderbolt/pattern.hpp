#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <random>
#include <span>
#include <vector>

namespace boltccl::thunderbolt {

// Test payloads that both ends can work out, and that differ from one message to the next.
class Pattern {
 public:
  explicit Pattern(std::size_t longest) : words_(longest / sizeof(std::uint64_t) + variants) {
    std::mt19937_64 random(longest);
    for (std::uint64_t& word : words_) word = random();
  }

  [[nodiscard]] std::span<const std::byte> message(std::uint64_t number, std::size_t bytes) const {
    return std::as_bytes(std::span(words_).subspan(number % variants)).first(bytes);
  }

  [[nodiscard]] bool matches(std::uint64_t number, std::size_t offset,
                             std::span<const std::byte> part) const {
    return std::memcmp(message(number, offset).data() + offset, part.data(), part.size()) == 0;
  }

 private:
  static constexpr std::size_t variants = 251;
  std::vector<std::uint64_t> words_;
};

}  // namespace boltccl::thunderbolt
