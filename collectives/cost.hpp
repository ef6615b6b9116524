// One estimate for every pattern. It uses only the four exactly rounded operations, in a fixed
// order, so every machine gets the same bits and makes the same choice.
#pragma once

#include <cstddef>
#include <vector>

#include "collectives/pacing.hpp"
#include "collectives/pattern.hpp"
#include "collectives/topology.hpp"

namespace boltccl::collectives {

class CostModel {
 public:
  // It refers to `topology` and `pattern`.
  CostModel(const Topology& topology, const Pattern& pattern, const Pacing& pacing);

  // From a common start to the last rank's finish, where each block has `bytes`.
  [[nodiscard]] double seconds(std::size_t bytes) const;

 private:
  struct Edge {
    NodeId source;
    NodeId reader;
    const LinkTraits* link;  // null within a rank
    std::size_t wire;
  };

  [[nodiscard]] double wire_seconds(std::size_t bytes) const;
  [[nodiscard]] double cpu_seconds(std::size_t bytes) const;

  const Pattern& pattern_;
  std::size_t wires_;
  std::size_t piece_bytes_;
  std::vector<Edge> edges_;  // in turn
  double path_latency_ = 0;
};

}  // namespace boltccl::collectives
