#include "engine/group.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace boltccl::engine {

std::string name_rank(int rank, std::string_view host) {
  return fmt::format("rank {} on {}", rank, host);
}

Group Group::subgroup(std::span<const int> ranks) const {
  Group group{.rank = static_cast<int>(std::ranges::find(ranks, rank) - ranks.begin()),
              .members = {},
              .pairs = {},
              .algorithms = algorithms};
  for (const int a : ranks) {
    group.members.push_back(members[a]);
    for (const int b : ranks) group.pairs.push_back(pair(a, b));
  }
  return group;
}

// Fallback links join only ranks that the others leave apart.
collectives::Topology Group::topology() const {
  collectives::Topology topology(size());
  for (int member = 0; member < size(); ++member) {
    const auto first = std::ranges::find(members, members[member].host, &Member::host);
    topology.place(member, static_cast<int>(first - members.begin()));
  }
  std::vector<int> island(members.size());
  std::iota(island.begin(), island.end(), 0);
  for (const bool fallback : {false, true}) {
    const std::vector<int> before = island;
    for (int a = 0; a < size(); ++a) {
      for (int b = a + 1; b < size(); ++b) {
        const Pair& way = pair(a, b);
        if (way.transport.empty() || way.fallback != fallback || before[a] == before[b]) continue;
        topology.join(a, b, way.traits);
        if (way.cabled) topology.dedicate(a, b);
        std::ranges::replace(island, int{island[b]}, int{island[a]});
      }
    }
  }
  return topology;
}

std::string Group::describe() const {
  const collectives::Topology used = topology();
  std::string text;
  for (int a = 0; a < size(); ++a) {
    for (int b = a + 1; b < size(); ++b) {
      const Pair& way = pair(a, b);
      text += fmt::format("rank {} ({}) - rank {} ({}): {}{}{}\n", a, members[a].host, b,
                          members[b].host, way.transport.empty() ? "no link" : way.transport,
                          way.fallback ? ", for want of a cable" : "",
                          way.fallback && used.link(a, b) ? ", carrying collectives" : "");
    }
  }
  return text;
}

}  // namespace boltccl::engine
