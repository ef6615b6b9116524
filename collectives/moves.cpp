#include "collectives/moves.hpp"

#include <algorithm>
#include <utility>

namespace boltccl::collectives {
namespace {

NodeId fold_soonest(Pattern& pattern, int rank, std::vector<NodeId> values, Buffer buffer) {
  int last_stage = 0;
  for (const NodeId value : values) last_stage = std::max(last_stage, pattern[value].onward_stage);
  return fold(pattern, rank, std::move(values), last_stage, buffer);
}

NodeId collect_in_rank_order(Pattern& pattern, const Tree& tree, Part part, Buffer buffer) {
  std::vector<NodeId> values;
  values.reserve(pattern.ranks());
  for (int rank = 0; rank < pattern.ranks(); ++rank) {
    values.push_back(carry_up(pattern, tree, pattern.input(rank, part)));
  }
  return fold_soonest(pattern, tree.root(), std::move(values), buffer);
}

NodeId collect_partial_sums(Pattern& pattern, const Tree& tree, Part part, Buffer buffer) {
  std::vector<std::vector<NodeId>> waiting(pattern.ranks());
  NodeId sum = 0;
  for (auto rank = tree.order.rbegin(); rank != tree.order.rend(); ++rank) {
    const bool is_root = *rank == tree.root();
    std::vector<NodeId>& values = waiting[*rank];
    sum = pattern.input(*rank, part);
    if (is_root || !values.empty()) {
      values.push_back(sum);
      std::ranges::sort(values, {}, [&](NodeId value) { return pattern[value].rank; });
      sum = fold_soonest(pattern, *rank, std::move(values), is_root ? buffer : Buffer::scratch);
    }
    if (!is_root) waiting[tree.parent[*rank]].push_back(sum);
  }
  return sum;
}

}  // namespace

void spread(Pattern& pattern, const Tree& tree, NodeId value) {
  std::vector<NodeId> held(pattern.ranks(), value);
  for (const int rank : tree.order) {
    if (rank == tree.root()) continue;
    held[rank] = pattern.combine(rank, {held[tree.parent[rank]]}, Buffer::output);
  }
}

NodeId carry_down(Pattern& pattern, const Tree& tree, NodeId value, int rank) {
  const int parent = tree.parent[rank];
  if (parent < 0 || parent == tree.root()) return value;
  return pattern.combine(parent, {carry_down(pattern, tree, value, parent)}, Buffer::scratch);
}

NodeId carry_up(Pattern& pattern, const Tree& tree, NodeId value) {
  const int parent = tree.parent[pattern[value].rank];
  if (parent < 0 || parent == tree.root()) return value;
  return carry_up(pattern, tree, pattern.combine(parent, {value}, Buffer::scratch));
}

NodeId fold(Pattern& pattern, int rank, std::vector<NodeId> values, int last_stage, Buffer buffer) {
  std::vector<bool> link_taken(pattern.ranks(), false);
  for (NodeId& value : values) {
    const int holder = pattern[value].rank;
    if (holder == rank) continue;
    if (pattern[value].onward_stage == last_stage && !link_taken[holder]) {
      link_taken[holder] = true;
    } else {
      value = pattern.combine(rank, {value}, Buffer::scratch);
    }
  }
  return pattern.combine(rank, std::move(values), buffer);
}

NodeId collect(Pattern& pattern, const Tree& tree, Part part, Sums sums, Buffer buffer) {
  return sums == Sums::partial ? collect_partial_sums(pattern, tree, part, buffer)
                               : collect_in_rank_order(pattern, tree, part, buffer);
}

}  // namespace boltccl::collectives
