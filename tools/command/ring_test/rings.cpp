#include "command/ring_test/rings.hpp"

#include <algorithm>
#include <set>

namespace boltccl::command::ring_test {
namespace {

// Looks for the ring through one link that holds the most links not yet covered.
class RingSearch {
 public:
  RingSearch(const std::vector<Link*>& links, const std::set<const Link*>& covered, Link* first)
      : links_(links),
        covered_(covered),
        path_{{first->ends[0].rank, first->ends[1].rank}, {first}} {
    // The links lie in one list, so their addresses keep its order.
    std::ranges::sort(links_, {},
                      [&](const Link* link) { return std::pair(covered.contains(link), link); });
    extend();
  }

  // Empty if there is none.
  [[nodiscard]] const Ring& best() const { return best_; }

 private:
  [[nodiscard]] std::pair<std::ptrdiff_t, std::size_t> worth(const Ring& ring) const {
    const auto is_new = [&](const Link* link) { return !covered_.contains(link); };
    return {std::ranges::count_if(ring.links, is_new), ring.links.size()};
  }

  void extend() {
    const int here = path_.ranks.back();
    for (Link* link : links_) {
      const auto& [near, far] = link->ends;
      if (link == path_.links.front() || (near.rank != here && far.rank != here)) continue;
      const int next = near.rank == here ? far.rank : near.rank;
      const bool closes = next == path_.ranks.front();
      if (!closes && (std::ranges::count(path_.ranks, next) > 0 || --steps_left_ < 0)) continue;
      path_.ranks.push_back(next);
      path_.links.push_back(link);
      if (!closes) extend();
      if (closes && worth(path_) > worth(best_)) best_ = path_;
      path_.ranks.pop_back();
      path_.links.pop_back();
    }
  }

  std::vector<Link*> links_;
  const std::set<const Link*>& covered_;
  Ring path_;
  Ring best_;
  int steps_left_ = 2000;  // a full search of a large mesh would never end
};

}  // namespace

std::vector<Ring> covering_rings(const std::vector<Link*>& links) {
  std::vector<Ring> rings;
  std::set<const Link*> covered;
  for (Link* link : links) {
    if (covered.contains(link)) continue;
    const Ring ring = RingSearch(links, covered, link).best();
    if (ring.links.empty()) continue;
    covered.insert(ring.links.begin(), ring.links.end());
    rings.push_back(ring);
  }
  return rings;
}

}  // namespace boltccl::command::ring_test
