#include "cablings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace boltccl::collectives::testing {
namespace {

template <class Joined>
Topology graph(int ranks, const LinkTraits& link, Joined joined) {
  Topology topology(ranks);
  for (int a = 0; a < ranks; ++a) {
    for (int b = 0; b < a; ++b) {
      if (joined(a, b)) topology.join(a, b, link);
    }
  }
  return topology;
}

unsigned pair_bit(int a, int b) {
  const auto [low, high] = std::minmax(a, b);
  return 1U << (high * (high - 1) / 2 + low);
}

bool is_first_of_its_shape(int ranks, unsigned pairs) {
  std::vector<int> names(ranks);
  std::iota(names.begin(), names.end(), 0);
  while (std::ranges::next_permutation(names).found) {
    unsigned renamed = 0;
    for (int a = 0; a < ranks; ++a) {
      for (int b = 0; b < a; ++b)
        renamed |= pairs & pair_bit(a, b) ? pair_bit(names[a], names[b]) : 0;
    }
    if (renamed < pairs) return false;
  }
  return true;
}

}  // namespace

LinkTraits thunderbolt(int cables) {
  return {.latency = 6e-6,
          .rate = 9.2e9 * cables,
          .frame_bytes = 4096,
          .piece_bytes = std::size_t{65536} * cables,
          .window_bytes = std::size_t{1048576} * cables};
}

LinkTraits shared_memory() {
  return {.latency = 2e-7,
          .rate = 1e12,
          .cpu_per_message = 5e-8,
          .cpu_per_byte = 4e-11,
          .piece_bytes = 64 << 10,
          .window_bytes = 512 << 10};
}

LinkTraits ethernet(double rate) {
  return {.latency = 3e-5,
          .rate = rate,
          .cpu_per_message = 3e-6,
          .cpu_per_byte = 1e-10,
          .piece_bytes = 256 << 10,
          .window_bytes = 2 << 20};
}

LinkTraits tiny_link(double rate, double latency) {
  return {.latency = latency, .rate = rate, .piece_bytes = 7, .window_bytes = 64};
}

Topology mesh(int ranks, const LinkTraits& link) {
  return graph(ranks, link, [](int, int) { return true; });
}

Topology ring(int ranks, const LinkTraits& link) {
  return graph(ranks, link, [&](int a, int b) { return a - b == 1 || a - b == ranks - 1; });
}

Topology without_link(const Topology& topology, int a, int b) {
  return graph(topology.size(), *topology.link(a, b), [&](int x, int y) {
    return topology.link(x, y) && pair_bit(x, y) != pair_bit(a, b);
  });
}

Topology two_hosts(int each, const LinkTraits& cable) {
  Topology topology =
      graph(2 * each, shared_memory(), [&](int a, int b) { return a / each == b / each; });
  for (int rank = 0; rank < 2 * each; ++rank) topology.place(rank, rank / each);
  topology.join(0, each, cable);
  return topology;
}

std::vector<Topology> connected_graphs(int ranks, bool every_numbering) {
  std::vector<Topology> graphs;
  for (unsigned pairs = 0; pairs < pair_bit(ranks, 0); ++pairs) {
    const Topology topology =
        graph(ranks, tiny_link(), [&](int a, int b) { return (pairs & pair_bit(a, b)) != 0; });
    if (!topology.unreachable().empty()) continue;
    if (every_numbering || is_first_of_its_shape(ranks, pairs)) graphs.push_back(topology);
  }
  return graphs;
}

Topology random_graph(int ranks, std::mt19937& random) {
  constexpr std::array rates = {1e6, 1e6, 2e6, 5e7};
  constexpr std::array latencies = {1e-6, 1e-6, 3e-5};
  const auto density = 2 + random() % 7;
  for (;;) {
    Topology topology(ranks);
    for (int a = 0; a < ranks; ++a) {
      if (random() % 4 == 0) topology.place(a, 0);
      for (int b = 0; b < a; ++b) {
        if (random() % 8 >= density) continue;
        const double rate = rates.at(random() % rates.size());
        topology.join(a, b, tiny_link(rate, latencies.at(random() % latencies.size())));
      }
    }
    if (topology.unreachable().empty()) return topology;
  }
}

std::string links_text(const Topology& topology) {
  std::string text = fmt::format("{} ranks:", topology.size());
  for (int a = 0; a < topology.size(); ++a) {
    for (int b = 0; b < a; ++b) {
      if (topology.link(a, b)) text += fmt::format(" {}-{}", b, a);
    }
  }
  return text;
}

}  // namespace boltccl::collectives::testing
