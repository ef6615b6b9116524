#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "platform/descriptor.hpp"

namespace boltccl::platform {

// Data that different cores write stays this far apart: Apple silicon's cache line, and the pair of
// lines that x86 prefetches together.
inline constexpr std::size_t cache_line = 128;

constexpr std::size_t round_up(std::size_t value, std::size_t unit) {
  return (value + unit - 1) / unit * unit;
}

std::size_t page_bytes();

// Owns zeroed, page-aligned memory, which costs nothing until it is touched.
class Mapping {
 public:
  Mapping() = default;
  explicit Mapping(std::size_t bytes);
  // Maps a shared object, which must hold at least `bytes`.
  Mapping(const Descriptor& shared, std::size_t bytes);
  Mapping(Mapping&& other) noexcept : memory_(std::exchange(other.memory_, {})) {}
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(memory_, other.memory_);
    return *this;
  }
  ~Mapping();

  // For private memory: frees its pages, whose contents no longer matter.
  void forget() const;
  // A child of fork() does not get it, so its pages are never made copy-on-write under a device.
  void keep_from_children() const;
  // Takes the page faults now, and not in the middle of a call.
  void fault_in() const;

  [[nodiscard]] std::byte* data() const { return memory_.data(); }
  [[nodiscard]] std::size_t size() const { return memory_.size(); }

 private:
  std::span<std::byte> memory_;
};

// Shared memory without a name: it ends with its last descriptor and mapping, however they end.
Descriptor make_shared_memory(std::size_t bytes);

}  // namespace boltccl::platform
