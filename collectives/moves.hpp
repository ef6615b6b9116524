// The ways in which data moves along a tree. Every algorithm is made of these.
#pragma once

#include <cstdint>
#include <vector>

#include "collectives/pattern.hpp"
#include "collectives/trees.hpp"

namespace boltccl::collectives {

// What a rank on the way does with the values that pass through it.
enum class Sums : std::uint8_t {
  rank_order,  // forwards each one, so that a single fold sees them all
  partial,     // folds them with its own, and forwards one
};

// Brings `value`, which is at the root, to the output of every other rank.
void spread(Pattern& pattern, const Tree& tree, NodeId value);

// Forwards `value` from the root towards `rank`, and returns it one hop short.
NodeId carry_down(Pattern& pattern, const Tree& tree, NodeId value, int rank);

// Forwards `value` towards the root, and returns it one hop short.
NodeId carry_up(Pattern& pattern, const Tree& tree, NodeId value);

// Folds `values`, each on `rank` or a neighbour. It reads from the link those that arrive in
// `last_stage`. The others land in scratch, so that they hold up no link.
NodeId fold(Pattern& pattern, int rank, std::vector<NodeId> values, int last_stage, Buffer buffer);

// Folds `part` of every rank's input into `buffer` at the root.
NodeId collect(Pattern& pattern, const Tree& tree, Part part, Sums sums, Buffer buffer);

}  // namespace boltccl::collectives
