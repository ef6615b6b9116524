#include "collectives/trees.hpp"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <utility>

namespace boltccl::collectives {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

// The rate that the fastest single spanning tree reaches.
double spanning_rate(const Topology& topology) {
  std::vector<double> reach(topology.size(), 0);
  std::vector<bool> joined(topology.size(), false);
  double rate = never;
  reach[0] = never;
  for (int count = 0; count < topology.size(); ++count) {
    const auto next = static_cast<int>(std::ranges::max_element(reach) - reach.begin());
    rate = std::min(rate, reach[next]);
    joined[next] = true;
    reach[next] = -1;
    for (int rank = 0; rank < topology.size(); ++rank) {
      const auto& link = topology.link(next, rank);
      if (link && !joined[rank]) reach[rank] = std::max(reach[rank], link->rate);
    }
  }
  return rate;
}

// Prim's algorithm for several trees at once. They take turns to add a link, so that none gets all
// the good ones.
class Grower {
 public:
  Grower(const Topology& topology, Routing routing)
      : topology_(topology),
        routing_(routing),
        negligible_(0.25 / spanning_rate(topology)),
        load_(topology.wires(), 0) {}

  Forest grow(std::span<const int> roots) {
    const auto size = static_cast<std::size_t>(topology_.size());
    std::vector<Sapling> saplings;
    for (const int root : roots) {
      saplings.push_back({{std::vector<int>(size, -1), {}},
                          std::vector<double>(size, never),
                          std::vector<Offer>(size)});
      attach(saplings.back(), root, 0);
    }
    // Short paths leave no choice, so their load must be known before longer ones are laid.
    for (;;) {
      const double nearest = std::ranges::min_element(saplings, {}, &Sapling::next)->next;
      if (nearest == never) break;
      for (Sapling& sapling : saplings) {
        if (sapling.next == nearest) extend(sapling);
      }
    }
    Forest forest;
    for (Sapling& sapling : saplings) forest.push_back(std::move(sapling.tree));
    return forest;
  }

  // Seconds that the busiest wire needs if each tree carries a byte.
  [[nodiscard]] double bottleneck() const { return bottleneck_; }

 private:
  using Price = std::pair<double, double>;

  struct Offer {
    Price price = {never, never};
    int parent = -1;
  };

  struct Sapling {
    Tree tree;
    std::vector<double> distance;  // from the root; `never` while outside the tree
    std::vector<Offer> offers;     // each outside rank's best, when it was last looked at
    double next = never;           // trees with the least of this grow first
  };

  [[nodiscard]] double distance_via(const Sapling& sapling, int parent, int rank) const {
    const LinkTraits& link = *topology_.link(parent, rank);
    const double hop = link.latency + 2 * link.cpu_per_message;
    return sapling.distance[parent] + (routing_ == Routing::least_latency ? hop : 1);
  }

  [[nodiscard]] double busy_with_one_more(int parent, int rank) const {
    return (load_[topology_.wire(parent, rank)] + 1) / topology_.link(parent, rank)->rate;
  }

  [[nodiscard]] Price price(const Sapling& sapling, int parent, int rank) const {
    const double distance = distance_via(sapling, parent, rank);
    const double busy = std::max(busy_with_one_more(parent, rank), negligible_);
    return routing_ == Routing::least_load ? Price{busy, distance} : Price{distance, busy};
  }

  void offer(Sapling& sapling, int parent, int rank) const {
    if (!topology_.link(parent, rank)) return;
    const Price asked = price(sapling, parent, rank);
    if (asked < sapling.offers[rank].price) sapling.offers[rank] = {asked, parent};
  }

  void attach(Sapling& sapling, int rank, double distance) const {
    sapling.tree.order.push_back(rank);
    sapling.distance[rank] = distance;
    sapling.offers[rank] = {};
    for (int other = 0; other < topology_.size(); ++other) {
      if (sapling.distance[other] == never) offer(sapling, rank, other);
    }
    sapling.next = std::ranges::min(sapling.offers, {}, &Offer::price).price.first;
    if (routing_ == Routing::least_load && sapling.next != never) {
      sapling.next = static_cast<double>(sapling.tree.order.size());
    }
  }

  // Prices only rise, so the cheapest offer is the best one if it still stands.
  void extend(Sapling& sapling) {
    for (;;) {
      const auto best = std::ranges::min_element(sapling.offers, {}, &Offer::price);
      const auto rank = static_cast<int>(best - sapling.offers.begin());
      const int parent = best->parent;
      if (best->price == price(sapling, parent, rank)) {
        bottleneck_ = std::max(bottleneck_, busy_with_one_more(parent, rank));
        ++load_[topology_.wire(parent, rank)];
        sapling.tree.parent[rank] = parent;
        attach(sapling, rank, distance_via(sapling, parent, rank));
        return;
      }
      *best = {};
      for (const int inside : sapling.tree.order) {
        // Ranks joined in order of distance, so the rest are too far.
        if (routing_ != Routing::least_load && sapling.distance[inside] >= best->price.first) break;
        offer(sapling, inside, rank);
      }
    }
  }

  const Topology& topology_;
  Routing routing_;
  double negligible_;      // a wire that is less busy than this is not worth a detour
  std::vector<int> load_;  // trees on each wire
  double bottleneck_ = 0;
};

// The root's links carry a share each, and the other ranks pass it on.
Forest two_level_stars(int size, int root) {
  Forest forest;
  for (int hub = 0; hub < size; ++hub) {
    if (hub == root) continue;
    Tree tree{std::vector<int>(size, hub), {root, hub}};
    tree.parent[root] = -1;
    tree.parent[hub] = root;
    for (int rank = 0; rank < size; ++rank) {
      if (rank != root && rank != hub) tree.order.push_back(rank);
    }
    forest.push_back(std::move(tree));
  }
  return forest;
}

}  // namespace

Forest grow_forest(const Topology& topology, std::span<const int> roots, int each,
                   Routing routing) {
  std::vector<int> repeated;
  for (const int root : roots) repeated.insert(repeated.end(), each, root);
  return Grower(topology, routing).grow(repeated);
}

Forest pack_trees(const Topology& topology, int root) {
  if (topology.size() > 1 && topology.is_uniform_mesh()) {
    return two_level_stars(topology.size(), root);
  }
  constexpr int most_trees = 8;
  constexpr double worthwhile = 0.95;  // more trees mean more and smaller messages
  Forest best;
  double best_time = never;
  for (int count = 1; count <= most_trees; ++count) {
    Grower grower(topology, Routing::least_load);
    Forest forest = grower.grow(std::vector<int>(count, root));
    const double time = grower.bottleneck() / count;
    if (time < best_time * worthwhile) {
      best = std::move(forest);
      best_time = time;
    }
  }
  return best;
}

}  // namespace boltccl::collectives
