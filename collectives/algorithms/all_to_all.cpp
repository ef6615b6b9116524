// Collectives in which each block has one sender and one receiver.
#include <array>

#include "collectives/algorithms/algorithms.hpp"

namespace boltccl::collectives {
namespace {

NodeId deliver(Pattern& pattern, const Tree& tree, NodeId value, int rank) {
  return pattern.combine(rank, {carry_down(pattern, tree, value, rank)}, Buffer::output);
}

// In place, each of the two blocks lands where the other lay.
void swap_blocks(Pattern& pattern, const Forest& forest, int a, int b, int slice) {
  const NodeId from_a = pattern.input(a, {a, b, slice});
  const NodeId from_b = pattern.input(b, {b, a, slice});
  const NodeId near_b = carry_down(pattern, tree_of(forest, a, slice), from_a, b);
  const NodeId near_a = carry_down(pattern, tree_of(forest, b, slice), from_b, a);
  const NodeId at_a = pattern.combine(a, {near_a}, Buffer::output);
  const NodeId at_b = pattern.combine(b, {near_b}, Buffer::output);
  pattern.overwrite(at_a, from_a);
  pattern.overwrite(at_b, from_b);
  pattern.align(std::array{at_a, at_b});
}

}  // namespace

Pattern gather(const Forest& forest) {
  Pattern pattern = with_slice_per_tree(forest);
  for (int slice = 0; slice < pattern.slices(); ++slice) {
    const Tree& tree = forest[slice];
    for (const int rank : tree.order) {
      const NodeId input = pattern.input(rank, {.from = rank, .slice = slice});
      pattern.combine(tree.root(), {carry_up(pattern, tree, input)}, Buffer::output);
    }
  }
  return pattern;
}

// The farthest blocks leave first.
Pattern scatter(const Forest& forest) {
  Pattern pattern = with_slice_per_tree(forest);
  for (int place = pattern.ranks() - 1; place >= 0; --place) {
    for (int slice = 0; slice < pattern.slices(); ++slice) {
      const Tree& tree = forest[slice];
      const int rank = tree.order[place];
      deliver(pattern, tree, pattern.input(tree.root(), {.to = rank, .slice = slice}), rank);
    }
  }
  return pattern;
}

Pattern all_to_all(const Forest& forest) {
  Pattern pattern = with_block_per_root(forest);
  for (int slice = 0; slice < pattern.slices(); ++slice) {
    for (int a = 0; a < pattern.ranks(); ++a) {
      for (int b = 0; b < a; ++b) swap_blocks(pattern, forest, a, b, slice);
      pattern.combine(a, {pattern.input(a, {a, a, slice})}, Buffer::output);
    }
  }
  return pattern;
}

}  // namespace boltccl::collectives
