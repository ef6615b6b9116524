// The kinds of compression, as the settings and the engine both name them.
#pragma once

#include <boltccl/boltccl.h>

#include <array>

namespace boltccl {

inline constexpr std::array<const char*, BOLTCCL_COMPRESSION_COUNT> compression_names = {
    "none", "bf16", "int8"};

constexpr bool is_compression(boltccl_compression_t compression) {
  return compression >= 0 && compression < BOLTCCL_COMPRESSION_COUNT;
}

}  // namespace boltccl
