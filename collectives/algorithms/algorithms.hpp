// The algorithms, each for any connected topology. A rooted one takes trees from its root, one for
// each slice. The others take the same number of trees from every rank, in rank order.
#pragma once

#include "collectives/moves.hpp"
#include "collectives/pattern.hpp"
#include "collectives/trees.hpp"

namespace boltccl::collectives {

Pattern one_shot_all_reduce(const Forest& forest);
Pattern two_shot_all_reduce(const Forest& forest, Sums sums);
Pattern reduce_scatter(const Forest& forest, Sums sums);

Pattern reduce(const Forest& forest, Sums sums);
// Takes a tree from each rank that is to fold a shard. Those are neighbours of the root.
Pattern sharded_reduce(const Forest& forest, int root);

Pattern broadcast(const Forest& forest);
Pattern all_gather(const Forest& forest);
Pattern barrier(const Forest& forest);

Pattern gather(const Forest& forest);
Pattern scatter(const Forest& forest);
Pattern all_to_all(const Forest& forest);

inline int ranks_in(const Forest& forest) { return static_cast<int>(forest.front().order.size()); }

inline Pattern with_slice_per_tree(const Forest& forest) {
  return {ranks_in(forest), static_cast<int>(forest.size())};
}

inline Pattern with_block_per_root(const Forest& forest) {
  return {ranks_in(forest), static_cast<int>(forest.size()) / ranks_in(forest)};
}

inline const Tree& tree_of(const Forest& forest, int root, int slice) {
  return forest[root * (forest.size() / ranks_in(forest)) + slice];
}

}  // namespace boltccl::collectives
