// Reductions whose result stays on one rank.
#include "collectives/algorithms/algorithms.hpp"

namespace boltccl::collectives {

Pattern reduce(const Forest& forest, Sums sums) {
  Pattern pattern = with_slice_per_tree(forest);
  for (int slice = 0; slice < pattern.slices(); ++slice) {
    collect(pattern, forest[slice], {.slice = slice}, sums, Buffer::output);
  }
  return pattern;
}

// The root sends its input out too, which keeps every fold in rank order.
Pattern sharded_reduce(const Forest& forest, int root) {
  Pattern pattern = with_slice_per_tree(forest);
  for (int slice = 0; slice < pattern.slices(); ++slice) {
    const NodeId shard =
        collect(pattern, forest[slice], {.slice = slice}, Sums::rank_order, Buffer::scratch);
    pattern.combine(root, {shard}, Buffer::output);
  }
  return pattern;
}

Pattern reduce_scatter(const Forest& forest, Sums sums) {
  Pattern pattern = with_block_per_root(forest);
  for (int owner = 0; owner < pattern.ranks(); ++owner) {
    for (int slice = 0; slice < pattern.slices(); ++slice) {
      const Part part{.to = owner, .slice = slice};
      collect(pattern, tree_of(forest, owner, slice), part, sums, Buffer::output);
    }
  }
  return pattern;
}

}  // namespace boltccl::collectives
