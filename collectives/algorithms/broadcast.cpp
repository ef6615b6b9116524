// Collectives in which every rank gets the same data.
#include "collectives/algorithms/algorithms.hpp"

namespace boltccl::collectives {
namespace {

void share(Pattern& pattern, const Tree& tree, Part part) {
  const NodeId input = pattern.input(tree.root(), part);
  spread(pattern, tree, input);
  pattern.combine(tree.root(), {input}, Buffer::output);
}

}  // namespace

Pattern broadcast(const Forest& forest) {
  Pattern pattern = with_slice_per_tree(forest);
  for (int slice = 0; slice < pattern.slices(); ++slice) {
    share(pattern, forest[slice], {.slice = slice});
  }
  return pattern;
}

Pattern all_gather(const Forest& forest) {
  Pattern pattern = with_block_per_root(forest);
  for (int owner = 0; owner < pattern.ranks(); ++owner) {
    for (int slice = 0; slice < pattern.slices(); ++slice) {
      share(pattern, tree_of(forest, owner, slice), {.from = owner, .slice = slice});
    }
  }
  return pattern;
}

// Every rank hears from every rank, in messages of no bytes.
Pattern barrier(const Forest& forest) {
  Pattern pattern = with_block_per_root(forest);
  for (const Tree& tree : forest) spread(pattern, tree, pattern.input(tree.root(), {}));
  return pattern;
}

}  // namespace boltccl::collectives
