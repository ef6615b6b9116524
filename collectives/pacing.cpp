#include "collectives/pacing.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <vector>

namespace boltccl::collectives {
namespace {

struct UsedLink {
  const LinkTraits* traits;
  std::size_t transfers;  // in one direction
};

std::vector<UsedLink> used_links(const Topology& topology, const Pattern& pattern) {
  const auto size = static_cast<std::size_t>(topology.size());
  std::vector<UsedLink> links(size * size, {nullptr, 0});
  for (const Node& node : pattern.nodes()) {
    for (const NodeId source : node.sources) {
      const int from = pattern[source].rank;
      if (from == node.rank) continue;
      UsedLink& link = links[from * size + node.rank];
      link = {&*topology.link(from, node.rank), link.transfers + 1};
    }
  }
  std::erase_if(links, [](const UsedLink& link) { return link.transfers == 0; });
  return links;
}

// The stage in which the last reader is done with `node`. One on the same rank is done when it has
// sent its own result.
int last_use(const Pattern& pattern, const Node& node) {
  int stage = node.stage;
  for (const NodeId id : node.readers) {
    const Node& reader = pattern[id];
    stage = std::max(stage, reader.stage);
    if (reader.rank != node.rank) continue;
    // What is made here is ready a trip before the peers' values that it is folded with.
    if (pattern.is_own_copy(node)) stage = std::max(stage, reader.stage + 1);
    for (const NodeId next : reader.readers) stage = std::max(stage, pattern[next].stage);
  }
  return stage;
}

// Long enough for a piece to cross, arrive and be folded before it is due to be sent on; short
// enough for the pieces in between to fit the window.
std::size_t choose_lag(const std::vector<UsedLink>& links, std::size_t piece_bytes) {
  double round = 0;
  double trip = 0;
  std::size_t allowed = std::numeric_limits<std::size_t>::max();
  for (const auto& [link, transfers] : links) {
    const double piece =
        static_cast<double>(piece_bytes) * std::max(1 / link->rate, link->cpu_per_byte);
    round = std::max(round, piece * static_cast<double>(transfers));
    trip = std::max(trip, link->latency + 2 * piece);
    const std::size_t rounds_in_window = link->window_bytes / (piece_bytes * transfers);
    allowed = std::min(allowed, std::max<std::size_t>(rounds_in_window, 2) - 1);
  }
  return std::min(static_cast<std::size_t>(std::ceil(trip / round)), allowed);
}

}  // namespace

Pacing pace(const Topology& topology, const Pattern& pattern) {
  const std::vector<UsedLink> links = used_links(topology, pattern);
  if (links.empty()) return {.piece_bytes = scratch_limit};

  Pacing pacing;
  const auto rate = [](const UsedLink& link) { return link.traits->rate; };
  pacing.piece_bytes = std::ranges::min_element(links, {}, rate)->traits->piece_bytes;
  for (const UsedLink& link : links) {
    pacing.piece_bytes = std::min(pacing.piece_bytes, link.traits->window_bytes / 4);
  }
  pacing.lag = choose_lag(links, pacing.piece_bytes);

  std::vector<std::size_t> lanes(topology.size(), 0);
  int stages_held = 0;
  for (const Node& node : pattern.nodes()) {
    if (node.buffer != Buffer::scratch) continue;
    ++lanes[node.rank];
    stages_held = std::max(stages_held, last_use(pattern, node) - node.stage);
  }
  if (const std::size_t most_lanes = std::ranges::max(lanes); most_lanes > 0) {
    pacing.lane_pieces = stages_held * pacing.lag + 2;
    const std::size_t room = scratch_limit / (most_lanes * pacing.lane_pieces);
    if (room < pacing.piece_bytes) pacing.piece_bytes = std::bit_floor(room | 1U);
  }
  return pacing;
}

}  // namespace boltccl::collectives
