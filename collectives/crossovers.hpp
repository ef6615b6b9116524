#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "collectives/candidates.hpp"
#include "collectives/topology.hpp"

namespace boltccl::collectives {

// Smaller reductions keep rank order on every topology.
inline constexpr std::size_t least_bytes_for_partial_sums = 4097;

// A candidate that is the quickest from `first_bytes` up to the next range.
struct SizeRange {
  std::size_t first_bytes = 0;
  std::size_t candidate = 0;
};

// Ranges that cover all sizes, rising from 0.
std::vector<SizeRange> find_crossovers(const Topology& topology,
                                       std::span<const Candidate> candidates,
                                       std::optional<Algorithm> forced, bool rank_order);

}  // namespace boltccl::collectives
