#pragma once

#include <cstddef>
#include <span>

#include "collectives/schedule.hpp"
#include "collectives/topology.hpp"

namespace boltccl::collectives::testing {

// A discrete-event model of the executor, piece by piece. A wire carries one message at a time, in
// whole frames; a rank does one thing at a time; room in a window takes a latency to be reported.
// Returns the seconds from a common start to the last rank's finish.
double simulate(const Topology& topology, std::span<const Schedule> schedules);

std::size_t bytes_sent(const Schedule& schedule, int peer);

}  // namespace boltccl::collectives::testing
