// One estimate for every pattern. It follows the first few pieces of every transfer along their
// paths, which gives the latencies and the filling of the pipeline. Each further piece adds a round
// of the busiest wire or rank.
//
// It uses only exactly rounded arithmetic, in a fixed order, so every machine gets the same bits
// and makes the same choice.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "collectives/pacing.hpp"
#include "collectives/pattern.hpp"
#include "collectives/topology.hpp"

namespace boltccl::collectives {

class CostModel {
 public:
  // It refers to `topology`.
  CostModel(const Topology& topology, const Pattern& pattern, const Pacing& pacing);

  // From a common start to the last rank's finish, where each block has `bytes`.
  [[nodiscard]] double seconds(std::size_t bytes) const;

 private:
  struct Edge {
    NodeId source;
    NodeId reader;
    int from;
    int to;
    int slice;
    const LinkTraits* link;  // null within a rank
    std::size_t wire;
  };
  struct Clocks;

  static void follow(std::span<const Edge> stage, std::span<const std::size_t> piece_bytes,
                     std::span<double> ready, Clocks& clocks);

  Pacing pacing_;
  int ranks_;
  int slices_;
  std::size_t nodes_;
  std::size_t wires_;
  std::vector<std::vector<Edge>> stages_;  // each in the order of its flows
  double round_seconds_ = 0;
};

}  // namespace boltccl::collectives
