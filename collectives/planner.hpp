#pragma once

#include <string>
#include <string_view>

#include "collectives/call.hpp"
#include "collectives/schedule.hpp"
#include "collectives/topology.hpp"

namespace boltccl::collectives {

// Picks the quickest algorithm for each call on one topology. Every rank picks the same.
class Planner {
 public:
  // `algorithms` overrides the cost model, in the form of BOLTCCL_ALGORITHM; empty leaves it be.
  // Throws Error(BOLTCCL_INVALID_SETTING) for a bad override or a disconnected topology.
  Planner(Topology topology, std::string_view algorithms);

  // Overwrites `schedule` with the part of `rank`.
  void plan(const Call& call, int rank, Schedule& schedule);

  // A table of each collective's algorithm and predicted time, by size.
  [[nodiscard]] std::string describe();
};

}  // namespace boltccl::collectives
