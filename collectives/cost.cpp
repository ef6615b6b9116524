#include "collectives/cost.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

#include "collectives/slicing.hpp"

namespace boltccl::collectives {
namespace {

constexpr std::size_t no_piece = std::numeric_limits<std::size_t>::max();

double wire_seconds(const LinkTraits& link, std::size_t bytes) {
  const std::size_t frames = (std::max<std::size_t>(bytes, 1) - 1) / link.frame_bytes + 1;
  return static_cast<double>(frames * link.frame_bytes) / link.rate;
}

double cpu_seconds(const LinkTraits& link, std::size_t bytes) {
  return link.cpu_per_message + static_cast<double>(bytes) * link.cpu_per_byte;
}

}  // namespace

struct CostModel::Clocks {
  std::vector<double> wire_free;
  std::vector<double> work;       // by rank, without its waits, since it does other things in those
  std::vector<double> busy = {};  // by rank, until when, within the present batch of jobs
  std::vector<double> arrivals = {};
  double finish = 0;

  void begin_batch() { busy.assign(work.size(), 0); }

  // When `rank` has done a job of `cost` that could begin at `ready`.
  double charge(int rank, double ready, double cost) {
    work[rank] += cost;
    if (cost == 0) return ready;
    busy[rank] = std::max(std::max(ready, busy[rank]) + cost, work[rank]);
    return busy[rank];
  }
};

CostModel::CostModel(const Topology& topology, const Pattern& pattern, const Pacing& pacing)
    : pacing_(pacing),
      ranks_(pattern.ranks()),
      slices_(pattern.slices()),
      nodes_(pattern.nodes().size()),
      wires_(topology.wires()) {
  std::vector<double> wire_load(wires_, 0);
  std::vector<double> rank_load(ranks_, 0);
  for (NodeId reader = 0; reader < nodes_; ++reader) {
    const Node& node = pattern[reader];
    stages_.resize(std::max<std::size_t>(stages_.size(), node.stage + 1));
    for (const NodeId source : node.sources) {
      const int from = pattern[source].rank;
      const LinkTraits* link = from == node.rank ? nullptr : &*topology.link(from, node.rank);
      const std::size_t wire = topology.wire(from, node.rank);
      stages_[node.stage].push_back({source, reader, from, node.rank, node.part.slice, link, wire});
      if (!link) continue;
      wire_load[wire] += wire_seconds(*link, pacing.piece_bytes);
      rank_load[from] += cpu_seconds(*link, pacing.piece_bytes);
      rank_load[node.rank] += cpu_seconds(*link, pacing.piece_bytes);
    }
  }
  round_seconds_ = std::max(std::ranges::max(wire_load), std::ranges::max(rank_load));
  for (std::vector<Edge>& stage : stages_) {
    std::ranges::sort(stage, {}, [&](const Edge& edge) {
      return std::tuple(pattern[edge.reader].flow, edge.reader, edge.source);
    });
  }
}

// Takes one piece of each transfer across its wire. `ready` says when each node has that piece.
void CostModel::follow(std::span<const Edge> stage, std::span<const std::size_t> piece_bytes,
                       std::span<double> ready, Clocks& clocks) {
  clocks.arrivals.resize(stage.size());
  clocks.begin_batch();
  for (std::size_t index = 0; index < stage.size(); ++index) {
    const Edge& edge = stage[index];
    const std::size_t bytes = piece_bytes[edge.slice];
    if (!edge.link || bytes == no_piece) continue;
    double& sent = ready[edge.source];
    sent = clocks.charge(edge.from, sent, cpu_seconds(*edge.link, bytes));
    double& wire_free = clocks.wire_free[edge.wire];
    wire_free = std::max(wire_free, sent) + wire_seconds(*edge.link, bytes);
    clocks.arrivals[index] = wire_free + edge.link->latency;
  }
  // A fold reads its sources once the last is there.
  clocks.begin_batch();
  for (std::size_t index = 0; index < stage.size();) {
    const Edge& first = stage[index];
    const std::size_t bytes = piece_bytes[first.slice];
    double complete = 0;
    double cost = 0;
    for (; index < stage.size() && stage[index].reader == first.reader; ++index) {
      const Edge& edge = stage[index];
      complete = std::max(complete, edge.link ? clocks.arrivals[index] : ready[edge.source]);
      if (edge.link) cost += cpu_seconds(*edge.link, bytes);
    }
    if (bytes == no_piece) continue;
    ready[first.reader] = clocks.charge(first.to, complete, cost);
    clocks.finish = std::max(clocks.finish, ready[first.reader]);
  }
}

double CostModel::seconds(std::size_t bytes) const {
  constexpr std::size_t effort = 1 << 14;  // keeps the estimate quick for many ranks
  const std::size_t piece = pacing_.piece_bytes;
  const std::size_t rounds_to_fill = (stages_.size() - 1) * pacing_.lag;
  const Slicing slicing(bytes, slices_, 1);
  const std::size_t pieces = (std::max<std::size_t>(slicing[0].bytes, 1) - 1) / piece + 1;
  const std::size_t followed = std::min({pieces, rounds_to_fill + 4, effort / nodes_ + 2});
  const std::size_t skipped = pieces - followed;

  Clocks clocks{std::vector<double>(wires_, 0), std::vector<double>(ranks_, 0)};
  std::vector<double> ready(followed * nodes_, 0);
  std::vector<std::size_t> piece_bytes(slices_);
  for (std::size_t round = 0; round < followed + rounds_to_fill; ++round) {
    for (std::size_t stage = 0; stage < stages_.size() && stage * pacing_.lag <= round; ++stage) {
      const std::size_t index = round - stage * pacing_.lag;
      if (index >= followed) continue;
      const std::size_t before = (skipped + index) * piece;
      for (int slice = 0; slice < slices_; ++slice) {
        const std::size_t length = slicing[slice].bytes;
        const bool exists = before == 0 || before < length;
        piece_bytes[slice] = exists ? std::min(length - before, piece) : no_piece;
      }
      follow(stages_[stage], piece_bytes, std::span(ready).subspan(index * nodes_, nodes_), clocks);
    }
  }
  return clocks.finish + static_cast<double>(skipped) * round_seconds_;
}

}  // namespace boltccl::collectives
