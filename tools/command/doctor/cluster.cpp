#include "command/doctor/cluster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

namespace boltccl::command::doctor {
namespace {

using Directory = std::map<std::string, End>;  // by identity

// Marks a host that is an earlier one under another name, and leaves its ports out.
Directory index_ports(std::vector<Host>& hosts) {
  Directory directory;
  for (Host& host : hosts) {
    if (!host.ports) continue;
    for (const Port& port : *host.ports) {
      if (directory.contains(port.identity)) host.same_as = directory.at(port.identity).host;
    }
    for (const Port& port : *host.ports) {
      if (!host.same_as && !port.identity.empty()) directory[port.identity] = {&host, &port};
    }
  }
  return directory;
}

std::vector<End> sightings_of(const std::vector<Host>& hosts) {
  std::vector<End> sightings;
  for (const Host& host : hosts) {
    if (!host.ports || host.same_as) continue;
    for (const Port& port : *host.ports) {
      for (const Peer& peer : port.peers) sightings.push_back({&host, &port, &peer});
    }
  }
  return sightings;
}

// How `far` sees `near`. If an identity is missing, a Mac that is no other port will do.
const Peer* view_back(const End& far, const End& near, const Directory& directory) {
  for (const Peer& peer : far.port->peers) {
    const bool unnamed = peer.identity.empty() || near.port->identity.empty();
    if (unnamed ? !directory.contains(peer.identity) : peer.identity == near.port->identity) {
      return &peer;
    }
  }
  return nullptr;
}

std::pair<int, unsigned> position(const End& end) { return {end.host->index, end.port->number}; }

std::vector<Cable> find_cables(const std::vector<End>& sightings, const Directory& directory) {
  std::vector<Cable> cables;
  std::set<const Peer*> explained;
  for (const End& near : sightings) {
    if (explained.contains(near.sees) || !directory.contains(near.sees->identity)) continue;
    End far = directory.at(near.sees->identity);
    far.sees = view_back(far, near, directory);
    explained.insert({near.sees, far.sees});
    cables.push_back({{near, far}});
    std::ranges::sort(cables.back().ends, {}, position);
  }
  for (const End& near : sightings) {
    if (!explained.contains(near.sees)) cables.push_back({{near}});
  }
  std::ranges::sort(cables, {}, [](const Cable& cable) {
    const End& first = cable.ends.front();
    const End& last = cable.ends.back();
    return std::tuple(first.host->index, cable.ends.size() == 1, last.host->index,
                      first.port->number, last.port->number);
  });
  return cables;
}

}  // namespace

std::string End::text() const { return fmt::format("{} port {}", host->name, port->number); }

bool Cable::joins_two_hosts() const { return ends.front().host != ends.back().host; }

bool Cable::joins(int a, int b) const {
  return joins_two_hosts() && ends.front().host->index == std::min(a, b) &&
         ends.back().host->index == std::max(a, b);
}

bool Cable::is_agreed() const {
  return ends.size() == 2 && ends[0].sees != nullptr && ends[1].sees != nullptr;
}

bool Cable::suits_rdma() const {
  return joins_two_hosts() && is_agreed() && dock().empty() && !is_slow();
}

const End& Cable::end_on(int host) const {
  return ends.front().host->index == host ? ends.front() : ends.back();
}

unsigned Cable::gbps() const {
  unsigned lowest = 0;
  for (const End& end : ends) {
    const unsigned own = end.sees ? end.port->gbps : 0;
    if (own > 0 && (lowest == 0 || own < lowest)) lowest = own;
  }
  return lowest;
}

std::string Cable::dock() const {
  for (const End& end : ends) {
    if (end.sees && !end.sees->dock.empty()) return end.sees->dock;
  }
  return "";
}

std::string Cable::text() const {
  if (ends.size() == 1) return fmt::format("{} to a {}", ends[0].text(), ends[0].sees->model);
  return fmt::format("{} to {}", ends[0].text(), ends[1].text());
}

Cluster::Cluster(const Capture& capture) {
  for (const HostCapture& host : capture) {
    hosts_.push_back(read_host(host));
    hosts_.back().index = size() - 1;
  }
  const Directory directory = index_ports(hosts_);
  cables_ = find_cables(sightings_of(hosts_), directory);
}

std::vector<const Cable*> Cluster::cables_of(const Host& host) const {
  std::vector<const Cable*> found;
  for (const Cable& cable : cables_) {
    if (cable.end_on(host.index).host == &host) found.push_back(&cable);
  }
  return found;
}

std::vector<const Cable*> Cluster::between(int a, int b, const CableFilter& counts) const {
  std::vector<const Cable*> found;
  for (const Cable& cable : cables_) {
    if (cable.joins(a, b) && counts(cable)) found.push_back(&cable);
  }
  return found;
}

std::vector<int> Cluster::islands(const CableFilter& counts) const {
  std::vector<int> first(hosts_.size());
  std::iota(first.begin(), first.end(), 0);
  for (const Cable& cable : cables_) {
    if (!counts(cable)) continue;
    const int a = first[cable.ends.front().host->index];
    const int b = first[cable.ends.back().host->index];
    std::ranges::replace(first, std::max(a, b), std::min(a, b));
  }
  return first;
}

bool Cluster::is_connected(const CableFilter& counts) const {
  return std::ranges::count(islands(counts), 0) == size();
}

bool Cluster::is_on_loop(const Cable& cable) const {
  if (cable.ends.size() == 1) return false;
  const std::vector<int> first = islands([&](const Cable& other) { return &other != &cable; });
  return first[cable.ends[0].host->index] == first[cable.ends[1].host->index];
}

}  // namespace boltccl::command::doctor
