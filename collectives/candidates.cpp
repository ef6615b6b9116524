#include "collectives/candidates.hpp"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <utility>

#include "collectives/algorithms/algorithms.hpp"
#include "collectives/trees.hpp"

namespace boltccl::collectives {
namespace {

struct Routes {
  std::string_view label;
  Forest forest;
};

// The distinct ways to route from `roots`. Halves let the far rank of an even ring use both sides.
std::vector<Routes> list_routes(const Topology& topology, const std::vector<int>& roots,
                                bool with_halves) {
  struct Way {
    std::string_view label;
    Routing routing;
    int trees;
  };
  constexpr std::array<Way, 5> ways = {{{"", Routing::fewest_hops, 1},
                                        {", quick links", Routing::least_latency, 1},
                                        {", wide links", Routing::least_load, 1},
                                        {", in halves", Routing::fewest_hops, 2},
                                        {", wide links, in halves", Routing::least_load, 2}}};
  std::vector<Routes> routes;
  for (const Way& way : ways) {
    if (way.trees > 1 && !with_halves) break;
    Forest forest = grow_forest(topology, roots, way.trees, way.routing);
    const auto repeats = [&](const Routes& known) {
      if (known.forest.size() > forest.size()) return false;
      const std::size_t copies = forest.size() / known.forest.size();
      for (std::size_t tree = 0; tree < forest.size(); ++tree) {
        if (forest[tree] != known.forest[tree / copies]) return false;
      }
      return true;
    };
    if (std::ranges::none_of(routes, repeats)) routes.push_back({way.label, std::move(forest)});
    if (topology.is_uniform_mesh()) break;
  }
  return routes;
}

class Lister {
 public:
  Lister(const Topology& topology, Collective collective, int root)
      : topology_(topology), collective_(collective), root_(root) {
    if (topology.allows_partial_sums()) sums_.push_back(Sums::partial);
  }

  std::vector<Candidate> list() && {
    std::vector<int> roots = {root_};
    if (!has_root(collective_)) {
      roots.resize(topology_.size());
      std::iota(roots.begin(), roots.end(), 0);
    }
    constexpr int most_ranks_for_halves = 16;  // beyond, they gain little and are slow to lay out
    const bool with_halves = topology_.size() <= most_ranks_for_halves &&
                             collective_ != Collective::barrier &&
                             collective_ != Collective::broadcast;
    const std::vector<Routes> all_routes = list_routes(topology_, roots, with_halves);
    for (const Routes& routes : all_routes) add_one_shot(routes);
    if (collective_ == Collective::all_reduce) {
      for (const Routes& routes : all_routes) add_two_shot_all_reduce(routes);
    } else if (collective_ == Collective::broadcast) {
      add(Algorithm::two_shot, "", broadcast(pack_trees(topology_, root_)));
    } else if (collective_ == Collective::reduce) {
      add_two_shot_reduce();
    }
    return std::move(candidates_);
  }

 private:
  void add(Algorithm algorithm, std::string_view routing, Pattern pattern,
           Sums sums = Sums::rank_order) {
    std::string label(algorithm_names.at(static_cast<std::size_t>(algorithm)));
    label.append(routing).append(sums == Sums::partial ? ", partial sums" : "");
    pattern.order_flows();
    const Pacing pacing = pace(topology_, pattern);
    candidates_.push_back({algorithm, sums, std::move(label), std::move(pattern), pacing});
  }

  void add_one_shot(const Routes& routes) {
    const Forest& forest = routes.forest;
    const auto keep = [&](Pattern pattern, Sums sums = Sums::rank_order) {
      add(Algorithm::one_shot, routes.label, std::move(pattern), sums);
    };
    switch (collective_) {
      case Collective::all_reduce: keep(one_shot_all_reduce(forest)); break;
      case Collective::broadcast: keep(broadcast(forest)); break;
      case Collective::barrier: keep(barrier(forest)); break;
      case Collective::all_gather: keep(all_gather(forest)); break;
      case Collective::all_to_all: keep(all_to_all(forest)); break;
      case Collective::gather: keep(gather(forest)); break;
      case Collective::scatter: keep(scatter(forest)); break;
      case Collective::reduce:
        for (const Sums sums : sums_) keep(reduce(forest, sums), sums);
        break;
      case Collective::reduce_scatter:
        for (const Sums sums : sums_) keep(reduce_scatter(forest, sums), sums);
        break;
    }
  }

  void add_two_shot_all_reduce(const Routes& routes) {
    for (const Sums sums : sums_) {
      add(Algorithm::two_shot, routes.label, two_shot_all_reduce(routes.forest, sums), sums);
    }
  }

  void add_two_shot_reduce() {
    std::vector<int> neighbours;
    for (int rank = 0; rank < topology_.size(); ++rank) {
      if (topology_.link(root_, rank)) neighbours.push_back(rank);
    }
    if (neighbours.empty()) {
      add(Algorithm::two_shot, "", reduce(pack_trees(topology_, root_), Sums::rank_order));
      return;
    }
    for (const Routes& routes : list_routes(topology_, neighbours, false)) {
      add(Algorithm::two_shot, routes.label, sharded_reduce(routes.forest, root_));
    }
    if (topology_.allows_partial_sums()) {
      const Forest forest = pack_trees(topology_, root_);
      add(Algorithm::two_shot, "", reduce(forest, Sums::partial), Sums::partial);
    }
  }

  const Topology& topology_;
  Collective collective_;
  int root_;
  std::vector<Sums> sums_ = {Sums::rank_order};
  std::vector<Candidate> candidates_;
};

}  // namespace

std::vector<Candidate> list_candidates(const Topology& topology, Collective collective, int root) {
  return Lister(topology, collective, root).list();
}

}  // namespace boltccl::collectives
