#include "collectives/pattern.hpp"

#include <algorithm>
#include <utility>

namespace boltccl::collectives {

NodeId Pattern::add(Node node) {
  const auto id = static_cast<NodeId>(nodes_.size());
  node.flow = static_cast<int>(id);
  for (const NodeId source : node.sources) nodes_[source].readers.push_back(id);
  nodes_.push_back(std::move(node));
  return id;
}

NodeId Pattern::input(int rank, Part part) {
  Node node;
  node.rank = rank;
  node.part = part;
  return add(std::move(node));
}

NodeId Pattern::combine(int rank, std::vector<NodeId> sources, Buffer buffer) {
  Node node;
  node.rank = rank;
  node.part = nodes_[sources.front()].part;
  node.buffer = buffer;
  node.contributions = 0;
  for (const NodeId id : sources) {
    const Node& source = nodes_[id];
    const bool remote = source.rank != rank;
    node.stage = std::max(node.stage, remote ? source.onward_stage : source.stage);
    node.onward_stage = std::max(node.onward_stage, source.onward_stage + (remote ? 1 : 0));
    node.contributions += source.contributions;
  }
  node.sources = std::move(sources);
  return add(std::move(node));
}

void Pattern::align(std::span<const NodeId> group) {
  int stage = 0;
  int flow = 0;
  for (const NodeId id : group) {
    stage = std::max(stage, nodes_[id].stage);
    flow = std::max(flow, nodes_[id].flow);
  }
  for (const NodeId id : group) {
    nodes_[id].stage = stage;
    nodes_[id].flow = flow;
  }
}

void Pattern::order_flows() {
  std::vector<int> hops_left(nodes_.size(), 0);
  for (std::size_t id = nodes_.size(); id-- > 0;) {
    for (const NodeId reader : nodes_[id].readers) {
      const int hop = nodes_[reader].rank == nodes_[id].rank ? 0 : 1;
      hops_left[id] = std::max(hops_left[id], hops_left[reader] + hop);
    }
  }
  std::vector<std::pair<int, int>> keys;
  keys.reserve(nodes_.size());
  for (NodeId id = 0; id < nodes_.size(); ++id) keys.emplace_back(-hops_left[id], nodes_[id].flow);
  std::vector<std::pair<int, int>> sorted = keys;
  std::ranges::sort(sorted);
  for (NodeId id = 0; id < nodes_.size(); ++id) {
    nodes_[id].flow = static_cast<int>(std::ranges::lower_bound(sorted, keys[id]) - sorted.begin());
  }
}

// A rank's own fold reads the coded copy too, so that all ranks fold the same values.
Pattern Pattern::coded() const {
  Pattern coded(ranks_, slices_);
  std::vector<NodeId> renamed;
  renamed.reserve(nodes_.size());
  for (const Node& original : nodes_) {
    Node node = original;
    node.readers.clear();
    node.overwrites.reset();
    for (NodeId& source : node.sources) source = renamed[source];
    const bool sent = is_sent(original);
    if (sent && original.buffer == Buffer::output) node.buffer = Buffer::scratch;
    NodeId id = coded.add(std::move(node));
    coded.nodes_[id].flow = original.flow;
    if (sent && original.buffer == Buffer::output) {
      const NodeId decoded = coded.combine(original.rank, {id}, Buffer::output);
      coded.nodes_[decoded].flow = original.flow;
    } else if (sent && original.buffer == Buffer::input) {
      id = coded.combine(original.rank, {id}, Buffer::scratch);
    }
    renamed.push_back(id);
  }
  return coded;
}

bool Pattern::is_sent(const Node& node) const {
  return std::ranges::any_of(node.readers,
                             [&](NodeId reader) { return nodes_[reader].rank != node.rank; });
}

}  // namespace boltccl::collectives
