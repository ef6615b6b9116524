// A few buffers that change hands with the messages that they carry.
//
// To write a line of a ring, a core must first take it from the cache of the reader, which then
// fetches it back. An end that writes its next message where it has just read one holds those lines
// already, so each crosses once and not twice. When traffic runs one way, all shuttles gather at
// the reader, and the ring takes over.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "platform/fail.hpp"

namespace boltccl::shm {

// One end's view of them.
class Shuttles {
 public:
  static constexpr std::uint32_t count = 4;
  static constexpr std::uint32_t none = count;

  // The ends are 0 and 1, and each starts with half.
  Shuttles(std::byte* memory, std::size_t bytes_each, std::uint32_t end)
      : memory_(memory), bytes_each_(bytes_each) {
    for (std::uint32_t shuttle = end; shuttle < count; shuttle += 2) keep(shuttle);
  }

  [[nodiscard]] std::byte* data(std::uint32_t shuttle) const {
    return memory_ + shuttle * bytes_each_;
  }

  // The one that was read last, as it is the likeliest to be in cache.
  [[nodiscard]] std::uint32_t best() const { return held_ == 0 ? none : stack_[held_ - 1]; }
  void let_best_go() { --held_; }
  void keep(std::uint32_t shuttle) {
    if (held_ == count) fail(BOLTCCL_LINK_FAILED, "the ring is damaged: a buffer arrived twice");
    stack_[held_++] = shuttle;
  }

 private:
  std::byte* memory_;
  std::size_t bytes_each_;
  std::array<std::uint32_t, count> stack_{};
  std::uint32_t held_ = 0;
};

}  // namespace boltccl::shm
