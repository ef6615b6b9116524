// The patterns between which the cost model chooses.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "collectives/call.hpp"
#include "collectives/moves.hpp"
#include "collectives/pacing.hpp"
#include "collectives/pattern.hpp"
#include "collectives/topology.hpp"

namespace boltccl::collectives {

enum class Algorithm : std::uint8_t {
  one_shot,  // data goes straight to the ranks that need it
  two_shot,  // it is cut into shards, which different ranks fold or pass on
};

inline constexpr std::array<std::string_view, 2> algorithm_names = {"one_shot", "two_shot"};

constexpr bool offers(Collective collective, Algorithm algorithm) {
  return algorithm == Algorithm::one_shot || collective == Collective::all_reduce ||
         collective == Collective::reduce || collective == Collective::broadcast;
}

constexpr bool has_root(Collective collective) {
  return collective == Collective::reduce || collective == Collective::broadcast ||
         collective == Collective::gather || collective == Collective::scatter;
}

struct Candidate {
  Algorithm algorithm;
  Sums sums;
  std::string label;  // the algorithm's name, and how it is routed
  Pattern pattern;
  Pacing pacing;
};

// The simplest come first. The very first keeps rank order, and forwards nothing on a full mesh.
std::vector<Candidate> list_candidates(const Topology& topology, Collective collective, int root);

}  // namespace boltccl::collectives
