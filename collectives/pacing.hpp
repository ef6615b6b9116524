#pragma once

#include <algorithm>
#include <cstddef>

#include "collectives/pattern.hpp"
#include "collectives/topology.hpp"

namespace boltccl::collectives {

// The most scratch that a rank needs, unless a single value is larger than a piece would be.
inline constexpr std::size_t scratch_limit = std::size_t{4} << 20;

// How a pattern is pipelined. The members are those of Schedule, and the same on every rank.
struct Pacing {
  std::size_t piece_bytes = 0;
  std::size_t lag = 1;
  std::size_t lane_pieces = 0;

  [[nodiscard]] std::size_t piece_of_values(std::size_t value_bytes) const {
    return std::max(piece_bytes - piece_bytes % value_bytes, value_bytes);
  }
};

Pacing pace(const Topology& topology, const Pattern& pattern);

}  // namespace boltccl::collectives
