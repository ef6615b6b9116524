// The figure that the cables make, and what it lacks to be a full mesh.
#pragma once

#include <string>
#include <vector>

#include "command/doctor/cluster.hpp"

namespace boltccl::command::doctor {

// "single host", "full mesh", "ring", "other" or "disconnected", by the cables that both ends see.
std::string shape_of(const Cluster& cluster);

// Two hosts with no cable between them, and a free port on each. A port is null if none is left.
struct MissingCable {
  End a;
  End b;

  [[nodiscard]] std::string advice() const;
};
std::vector<MissingCable> missing_cables(const Cluster& cluster);

// An order of the hosts, from the first, in which each has the same number of RDMA cables to the
// next, and the last to the first. Empty if there is none.
std::vector<int> ring_order(const Cluster& cluster);

}  // namespace boltccl::command::doctor
