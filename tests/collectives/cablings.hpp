// Links and topologies for the tests.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "collectives/topology.hpp"

namespace boltccl::collectives::testing {

// The simulated wire, which charges no CPU.
LinkTraits thunderbolt(int cables = 1);
LinkTraits shared_memory();
LinkTraits ethernet(double rate = 1.2e8);
// Pieces of a few bytes, so that short calls have many.
LinkTraits tiny_link(double rate = 1e6, double latency = 1e-6);

Topology mesh(int ranks, const LinkTraits& link);
Topology ring(int ranks, const LinkTraits& link);
Topology without_link(const Topology& topology, int a, int b);

// Ranks below `each` are on one host, and as many on another. One cable joins ranks 0 and `each`.
Topology two_hosts(int each, const LinkTraits& cable);

// Every connected graph, once for each numbering of its ranks, or else once for each shape.
std::vector<Topology> connected_graphs(int ranks, bool every_numbering);

// Connected, of tiny links with mixed rates and latencies.
Topology random_graph(int ranks, std::mt19937& random);

std::string links_text(const Topology& topology);

}  // namespace boltccl::collectives::testing
