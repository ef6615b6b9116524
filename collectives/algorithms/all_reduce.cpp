// One-shot: every rank's input reaches every rank, and all fold it. It takes one trip.
// Two-shot: each rank folds one shard, and sends it back. It takes two trips, and far fewer bytes.
#include <algorithm>
#include <utility>
#include <vector>

#include "collectives/algorithms/algorithms.hpp"

namespace boltccl::collectives {
namespace {

// Forwards `value` along the tree. Returns, for each rank, that value on it or on its parent.
std::vector<NodeId> flood(Pattern& pattern, const Tree& tree, NodeId value) {
  std::vector<bool> forwards(pattern.ranks(), false);
  for (const int parent : tree.parent) {
    if (parent >= 0) forwards[parent] = true;
  }
  std::vector<NodeId> nearest(pattern.ranks(), value);
  for (const int rank : tree.order) {
    if (rank == tree.root()) continue;
    const NodeId above = nearest[tree.parent[rank]];
    nearest[rank] = forwards[rank] ? pattern.combine(rank, {above}, Buffer::scratch) : above;
  }
  return nearest;
}

}  // namespace

Pattern one_shot_all_reduce(const Forest& forest) {
  Pattern pattern = with_block_per_root(forest);
  const int ranks = pattern.ranks();
  for (int slice = 0; slice < pattern.slices(); ++slice) {
    std::vector<std::vector<NodeId>> values(ranks);
    int last_stage = 0;
    for (int origin = 0; origin < ranks; ++origin) {
      const NodeId input = pattern.input(origin, {.slice = slice});
      const std::vector<NodeId> nearest = flood(pattern, tree_of(forest, origin, slice), input);
      for (int rank = 0; rank < ranks; ++rank) {
        values[rank].push_back(nearest[rank]);
        last_stage = std::max(last_stage, pattern[nearest[rank]].onward_stage);
      }
    }
    std::vector<NodeId> results;
    for (int rank = 0; rank < ranks; ++rank) {
      const NodeId own = values[rank][rank];
      results.push_back(fold(pattern, rank, std::move(values[rank]), last_stage, Buffer::output));
      pattern.overwrite(results.back(), own);
    }
    pattern.align(results);
  }
  return pattern;
}

// In place, a shard's result cannot come back before the input that it overwrites has left.
Pattern two_shot_all_reduce(const Forest& forest, Sums sums) {
  Pattern pattern = with_slice_per_tree(forest);
  for (int slice = 0; slice < pattern.slices(); ++slice) {
    const Tree& tree = forest[slice];
    spread(pattern, tree, collect(pattern, tree, {.slice = slice}, sums, Buffer::output));
  }
  return pattern;
}

}  // namespace boltccl::collectives
