// A digest is a call's arguments packed into 64 bits. It is not a hash, so a rank that meets the
// wrong one can say what its peer called.
#pragma once

#include <boltccl/boltccl.h>

#include <cstdint>
#include <string>

#include "collectives/call.hpp"

namespace boltccl::engine {

// No buffer may be this long.
inline constexpr std::size_t length_limit = std::size_t{1} << 43;

inline constexpr boltccl_op_t user_op = BOLTCCL_OP_COUNT;
inline constexpr boltccl_op_t no_op = BOLTCCL_OP_COUNT + 1;

// The low bits hold the length. An uneven call leaves them empty, and fills them for each pair:
// with the bytes between the two, or with length_limit plus a hash of several lengths.
inline constexpr int digest_length_bits = 44;

inline std::uint64_t digest_of(const collectives::Call& call, boltccl_type_t type, boltccl_op_t op,
                               boltccl_compression_t compression = 0) {
  auto fields = static_cast<std::uint64_t>(call.collective);
  fields = fields << 1 | (call.uneven ? 1U : 0U);
  fields = fields << 4 | static_cast<std::uint64_t>(op == no_op ? 0 : type);
  fields = fields << 3 | static_cast<std::uint64_t>(op);
  // Only an all-reduce is compressed, and that has no root.
  fields = fields << 8 | static_cast<std::uint64_t>(call.root + compression);
  return fields << digest_length_bits | (call.uneven ? 0 : call.bytes);
}

// Such as "reduce(1024 x float32, sum, root 2)".
std::string describe_call(std::uint64_t digest);

}  // namespace boltccl::engine
