#pragma once

#include <span>
#include <string>

#include "collectives/moves.hpp"
#include "collectives/schedule.hpp"
#include "collectives/topology.hpp"
#include "job.hpp"

namespace boltccl::collectives::testing {

// Runs all ranks' schedules on symbols, and returns their first flaw, or nothing. It proves, for
// every order in which the executor may work, that:
//  - both ends of each link agree on every message, and one-slot windows never deadlock;
//  - any two accesses to one value in memory are ordered, unless both only read;
//  - nothing is touched outside the call's blocks, and an input is written only in place;
//  - each output holds each contribution once, folded as `sums` allows and alike on all ranks;
//  - no rank finishes a barrier before all have begun it.
std::string find_flaw(const Topology& topology, const Job& job, std::span<const Schedule> schedules,
                      Sums sums);

}  // namespace boltccl::collectives::testing
