// Checks on the memory that a caller passes. Each throws Error(BOLTCCL_INVALID_ARGUMENT).
#pragma once

#include <cstdint>
#include <span>

#include "api/guard.hpp"
#include "engine/digest.hpp"
#include "engine/types.hpp"

namespace boltccl::api {

inline std::size_t element_bytes(boltccl_type_t type) {
  if (!engine::is_type(type)) [[unlikely]] {
    fail(BOLTCCL_INVALID_ARGUMENT, "{} is not an element type", type);
  }
  return engine::types[type].bytes;
}

inline std::size_t bytes_in(std::size_t count, std::size_t unit_bytes, const char* name) {
  if (count >= engine::length_limit || count * unit_bytes >= engine::length_limit) [[unlikely]] {
    fail(BOLTCCL_INVALID_ARGUMENT, "{} is {}, which is past the limit of 8 TiB a buffer", name,
         count);
  }
  return count * unit_bytes;
}

// A caller's memory, as addresses that can be compared.
struct Extent {
  std::uintptr_t start = 0;
  std::size_t bytes = 0;

  Extent(const void* buffer, std::size_t offset, std::size_t length, const char* name)
      : start(reinterpret_cast<std::uintptr_t>(buffer) + offset), bytes(length) {
    if (buffer == nullptr && length > 0) [[unlikely]] {
      fail(BOLTCCL_INVALID_ARGUMENT, "{} is NULL, but should hold {} bytes", name, length);
    }
  }

  [[nodiscard]] bool overlaps(const Extent& other) const {
    return std::max(start, other.start) < std::min(start + bytes, other.start + other.bytes);
  }
};

}  // namespace boltccl::api
