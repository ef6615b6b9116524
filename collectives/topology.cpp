#include "collectives/topology.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

namespace boltccl::collectives {

Topology::Topology(int size)
    : size_(size),
      links_(static_cast<std::size_t>(size) * size),
      hosts_(size),
      dedicated_(links_.size()) {
  std::iota(hosts_.begin(), hosts_.end(), 0);
}

std::size_t Topology::wire(int a, int b) const {
  if (wires_.empty()) {
    // A wire has the index of its first link.
    std::map<std::pair<int, int>, std::vector<std::size_t>> between_hosts;
    for (std::size_t link = 0; link < links_.size(); ++link) {
      const std::pair hosts(hosts_[link / size_], hosts_[link % size_]);
      wires_.push_back(link);
      if (!links_[link] || dedicated_[link] || hosts.first == hosts.second) continue;
      std::vector<std::size_t>& known = between_hosts[hosts];
      const auto same = std::ranges::find_if(
          known, [&](std::size_t other) { return links_[other] == links_[link]; });
      if (same == known.end()) {
        known.push_back(link);
      } else {
        wires_.back() = *same;
      }
    }
  }
  return wires_[index(a, b)];
}

bool Topology::is_full_mesh() const {
  for (int a = 0; a < size_; ++a) {
    for (int b = 0; b < a; ++b) {
      if (!link(a, b)) return false;
    }
  }
  return true;
}

bool Topology::is_uniform_mesh() const {
  for (int a = 0; a < size_; ++a) {
    for (int b = 0; b < a; ++b) {
      if (!link(a, b) || link(a, b) != link(0, 1) || wire(a, b) != index(a, b)) return false;
    }
  }
  return true;
}

bool Topology::allows_partial_sums() const {
  constexpr double far_slower = 8;
  double slowest = std::numeric_limits<double>::infinity();
  double fastest = 0;
  for (const auto& traits : links_) {
    if (!traits) continue;
    slowest = std::min(slowest, traits->rate);
    fastest = std::max(fastest, traits->rate);
  }
  return !is_full_mesh() || fastest >= far_slower * slowest;
}

std::vector<int> Topology::unreachable() const {
  std::vector<int> outside(size_ - 1);
  std::iota(outside.begin(), outside.end(), 1);
  std::vector<int> reached = {0};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const int from = reached[next];
    const auto joined = [&](int rank) { return link(from, rank).has_value(); };
    std::ranges::copy_if(outside, std::back_inserter(reached), joined);
    std::erase_if(outside, joined);
  }
  return outside;
}

}  // namespace boltccl::collectives
