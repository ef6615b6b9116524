// A pattern is an algorithm laid out on a topology: every rank's steps as one graph of data flow,
// with the lengths left open. Algorithms say only where values go. Stages, flows, scratch and
// dependencies follow from the graph.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "collectives/schedule.hpp"

namespace boltccl::collectives {

// One slice of a block, or of the whole buffer where the call has no blocks.
struct Part {
  int from = -1;  // which block of the output it is, if the output has blocks
  int to = -1;    // likewise for the input
  int slice = 0;
};

using NodeId = std::uint32_t;

// A value of one part, on one rank. A source on another rank is a transfer.
struct Node {
  int rank = 0;
  Part part;
  Buffer buffer = Buffer::input;
  std::vector<NodeId> sources;  // in the order of the fold; an input has none
  std::vector<NodeId> readers;
  std::optional<NodeId> overwrites;  // in a call in place, an input that may still be unsent
  int contributions = 1;
  int stage = 0;  // of its incoming transfers, as is the flow
  int flow = 0;
  int onward_stage = 0;  // the earliest in which it can be sent on
};

// Nothing can deadlock, since a node waits only for transfers whose turn is no later than its own.
class Pattern {
 public:
  // Each block, or the whole buffer, is cut into `slices` equal parts.
  Pattern(int ranks, int slices) : ranks_(ranks), slices_(slices) {}

  NodeId input(int rank, Part part);
  // Folds `sources` on `rank`, or copies a single one. No two are on the same other rank.
  NodeId combine(int rank, std::vector<NodeId> sources, Buffer buffer);
  void overwrite(NodeId writer, NodeId input) { nodes_[writer].overwrites = input; }
  // Gives unread nodes, each on another rank, one turn. They may then wait for each other's sources
  // to be sent.
  void align(std::span<const NodeId> group);
  // The last edit: within each stage, what has farthest to go afterwards crosses first.
  void order_flows();

  // The same transfers for Call::coded: all that is sent goes by way of scratch. It is safe in
  // place.
  [[nodiscard]] Pattern coded() const;

  [[nodiscard]] int ranks() const { return ranks_; }
  [[nodiscard]] int slices() const { return slices_; }
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] const Node& operator[](NodeId id) const { return nodes_[id]; }
  [[nodiscard]] bool is_sent(const Node& node) const;
  [[nodiscard]] bool is_own_copy(const Node& node) const {
    return node.sources.size() == 1 && nodes_[node.sources.front()].rank == node.rank;
  }
  [[nodiscard]] bool is_partial(const Node& node) const {
    return node.sources.size() > 1 && node.contributions < ranks_;
  }

 private:
  NodeId add(Node node);

  int ranks_;
  int slices_;
  std::vector<Node> nodes_;  // each after its sources
};

}  // namespace boltccl::collectives
