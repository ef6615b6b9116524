// Spanning trees, along which all data moves. On a uniform full mesh they are stars.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collectives/topology.hpp"

namespace boltccl::collectives {

struct Tree {
  std::vector<int> parent;  // by rank; -1 for the root
  std::vector<int> order;   // every rank after its parent, and so the root first

  [[nodiscard]] int root() const { return order.front(); }
  bool operator==(const Tree& other) const { return parent == other.parent; }
};

// Trees that are in use at once, each for an equal share of the data.
using Forest = std::vector<Tree>;

enum class Routing : std::uint8_t {
  fewest_hops,
  least_latency,
  least_load,  // keeps off slow and busy links, however long the detour
};

// `each` trees for every root in turn, which share the links as evenly as `routing` allows.
Forest grow_forest(const Topology& topology, std::span<const int> roots, int each, Routing routing);

// As many trees from one root as carry its data fastest. In each, the root's first child differs
// where it can.
Forest pack_trees(const Topology& topology, int root);

}  // namespace boltccl::collectives
