#pragma once

#include <cstddef>

namespace boltccl::platform {

// The size of the largest cache that a core has, or 0 if the system does not tell.
std::size_t largest_cache_bytes();

}  // namespace boltccl::platform
