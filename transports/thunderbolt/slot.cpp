#include "thunderbolt/slot.hpp"

// On x86, only the library can pick wider vectors at run time. Elsewhere the header does as well.
#ifdef BOLTCCL_XXHASH_DISPATCH
#include <xxh_x86dispatch.h>
#else
#define XXH_INLINE_ALL
#include <xxhash.h>
#endif

namespace boltccl::thunderbolt {

std::uint64_t checksum(std::span<const std::byte> payload) {
  return XXH3_64bits(payload.data(), payload.size());
}

std::uint64_t seal_of(const Label& label, std::uint64_t key) {
  return XXH3_64bits_withSeed(&label, offsetof(Label, seal), key);
}

}  // namespace boltccl::thunderbolt
