#include "command/doctor/shape.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace boltccl::command::doctor {
namespace {

End take_free_port(const Host& host, std::set<const Port*>& taken) {
  for (const Port& port : *host.ports) {
    if (!port.connected && taken.insert(&port).second) return {&host, &port};
  }
  return {&host};
}

std::string lack_of_ports(const Host& host) {
  Words freeable;
  for (const Port& port : *host.ports) {
    if (!port.peers.empty() || port.accessories.empty()) continue;
    freeable.push_back(fmt::format("port {} holds {}", port.number, port.accessories.front()));
  }
  return fmt::format("{} has no free port left{}", host.name,
                     freeable.empty() ? "" : " (" + listing(freeable) + ")");
}

bool close_ring(const std::vector<std::vector<std::size_t>>& widths, std::vector<int>& order) {
  const auto may_follow = [&](int next) {
    const std::size_t width = widths[order.back()][next];
    return width > 0 && (order.size() == 1 || width == widths[order[0]][order[1]]);
  };
  if (order.size() == widths.size()) return may_follow(order.front());
  for (int next = 1; next < std::ssize(widths); ++next) {
    if (std::ranges::count(order, next) > 0 || !may_follow(next)) continue;
    order.push_back(next);
    if (close_ring(widths, order)) return true;
    order.pop_back();
  }
  return false;
}

}  // namespace

std::string shape_of(const Cluster& cluster) {
  const int hosts = cluster.size();
  if (hosts == 1) return "single host";
  if (!cluster.is_connected(&Cable::is_agreed)) return "disconnected";
  std::vector<int> neighbours(hosts);
  for (int a = 0; a < hosts; ++a) {
    for (int b = 0; b < hosts; ++b) {
      neighbours[a] += cluster.between(a, b, &Cable::is_agreed).empty() ? 0 : 1;
    }
  }
  if (std::ranges::count(neighbours, hosts - 1) == hosts) return "full mesh";
  return std::ranges::count(neighbours, 2) == hosts ? "ring" : "other";
}

std::string MissingCable::advice() const {
  if (a.port && b.port) return fmt::format("join {} to {}", a.text(), b.text());
  Words reasons;
  for (const End& end : {a, b}) {
    if (!end.port) reasons.push_back(lack_of_ports(*end.host));
  }
  return fmt::format("{} and {} cannot be joined: {}", a.host->name, b.host->name,
                     listing(reasons));
}

std::vector<MissingCable> missing_cables(const Cluster& cluster) {
  std::vector<MissingCable> missing;
  std::set<const Port*> taken;
  for (const Cable& cable : cluster.cables()) {
    for (const End& end : cable.ends) taken.insert(end.port);
  }
  for (const Host& a : cluster.hosts()) {
    for (const Host& b : cluster.hosts()) {
      if (a.index >= b.index || !a.ports || !b.ports || a.same_as || b.same_as) continue;
      if (!cluster.between(a.index, b.index, &Cable::joins_two_hosts).empty()) continue;
      std::set<const Port*> after = taken;
      missing.push_back({take_free_port(a, after), take_free_port(b, after)});
      if (missing.back().a.port && missing.back().b.port) taken = after;
    }
  }
  return missing;
}

std::vector<int> ring_order(const Cluster& cluster) {
  std::vector<std::vector<std::size_t>> widths(cluster.hosts().size());
  for (int a = 0; a < cluster.size(); ++a) {
    for (int b = 0; b < cluster.size(); ++b) {
      widths[a].push_back(cluster.between(a, b, &Cable::suits_rdma).size());
    }
  }
  std::vector<int> order{0};
  return close_ring(widths, order) ? order : std::vector<int>();
}

}  // namespace boltccl::command::doctor
