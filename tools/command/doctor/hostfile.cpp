#include "command/doctor/hostfile.hpp"

#include <algorithm>
#include <numeric>

#include "command/doctor/addressing.hpp"
#include "command/doctor/shape.hpp"
#include "command/status.hpp"

namespace boltccl::command::doctor {
namespace {

std::string without_user(const std::string& name) { return name.substr(name.rfind('@') + 1); }

// "me@studio.local" is "studio".
std::string short_name(const std::string& name) {
  const std::string host = lower_case(without_user(name));
  return Network::parse(host) ? host : host.substr(0, host.find('.'));
}

void require_knowledge(const Cluster& cluster) {
  for (const Host& host : cluster.hosts()) {
    if (host.same_as) fail(BOLTCCL_SYSTEM_ERROR, "{} is {} again", host.name, host.same_as->name);
    if (host.ports || !host.is_mac()) continue;
    fail(BOLTCCL_SYSTEM_ERROR, "the cables of {} are unknown", host.name);
  }
  for (const Cable& cable : cluster.cables()) {
    for (const End& end : cable.ends) {
      if (!cable.suits_rdma() || !end.port->interface.empty()) continue;
      fail(BOLTCCL_SYSTEM_ERROR, "the RDMA device of {} is unknown without its line in {}",
           end.text(), probe::names.file);
    }
  }
}

bool is_rdma_mesh(const Cluster& cluster) {
  for (int a = 0; a < cluster.size(); ++a) {
    for (int b = 0; b < a; ++b) {
      if (cluster.between(a, b, &Cable::suits_rdma).empty()) return false;
    }
  }
  return cluster.size() > 1;
}

// Returns the hosts in rank order.
std::vector<int> choose_backend(const Cluster& cluster, Hostfile& file) {
  std::vector<int> given(cluster.hosts().size());
  std::iota(given.begin(), given.end(), 0);
  // Only MLX's ring uses more than one cable of a pair.
  const bool bundle = cluster.size() == 2 && cluster.between(0, 1, &Cable::suits_rdma).size() > 1;
  if (is_rdma_mesh(cluster) && !bundle) {
    file.backend = "jaccl";
    return given;
  }
  if (std::vector<int> ring = ring_order(cluster); !ring.empty()) {
    file.backend = "jaccl-ring";
    if (ring != given) file.remarks.emplace_back("the hosts are in the order of the ring");
    return ring;
  }
  file.backend = "ring";
  file.remarks.emplace_back(
      "the RDMA cables make no mesh or even ring, so mlx.launch will use TCP");
  return given;
}

// For each entry of the hostfile, its host. A bare matrix goes by position.
std::vector<const Host*> match_hosts(const Cluster& cluster, const settings::Cabling& listed,
                                     const std::string& source) {
  std::vector<const Host*> matched;
  const std::vector<Host>& hosts = cluster.hosts();
  for (int rank = 0; rank < listed.size(); ++rank) {
    const std::string& name = listed.host(rank).ssh;
    if (name.empty() && listed.size() != cluster.size()) {
      refuse("{} has {} rows for {} hosts", source, listed.size(), cluster.size());
    }
    auto host = name.empty() ? hosts.begin() + rank : std::ranges::find(hosts, name, &Host::name);
    if (host == hosts.end()) {
      host = std::ranges::find(hosts, short_name(name),
                               [](const Host& one) { return short_name(one.name); });
    }
    if (host == hosts.end()) refuse("{} lists {}, which is not among the hosts", source, name);
    matched.push_back(&*host);
  }
  return matched;
}

bool knows_devices(const Host& host) {
  return host.ports && std::ranges::none_of(*host.ports, [](const Port& port) {
           return !port.peers.empty() && port.interface.empty();
         });
}

End end_with(const Host& host, const std::string& device) {
  const auto port = std::ranges::find(*host.ports, device, &Port::device);
  return {&host, port == host.ports->end() ? nullptr : &*port};
}

std::string truth_about(const Cluster& cluster, const End& end, const std::string& device) {
  if (!end.port) return fmt::format("{} has no port with {}", end.host->name, device);
  for (const Cable& cable : cluster.cables()) {
    if (cable.ends.front().port != end.port && cable.ends.back().port != end.port) continue;
    return "a cable runs from " + cable.text();
  }
  return end.text() + " has no cable to a Mac";
}

void compare_pair(const Cluster& cluster, const Host& a, const Words& at_a, const Host& b,
                  const Words& at_b, const std::string& source, Findings& findings) {
  const std::string fix = "write a new one with `boltccl doctor --output`";
  std::vector<const Cable*> unlisted = cluster.between(a.index, b.index, &Cable::joins_two_hosts);
  bool stale = false;
  for (std::size_t entry = 0; entry < at_a.size(); ++entry) {
    const End near = end_with(a, at_a[entry]);
    const End far = end_with(b, at_b[entry]);
    const auto is_it = [&](const Cable* cable) {
      return cable->end_on(a.index).port == near.port && cable->end_on(b.index).port == far.port;
    };
    if (std::erase_if(unlisted, is_it) > 0) continue;
    stale = true;
    findings.push_back(
        {Severity::fault,
         "stale-hostfile",
         fmt::format("{} no longer matches the cables: it joins {} ({}) to {} ({}), but {}, and {}",
                     source, near.port ? near.text() : a.name, at_a[entry],
                     far.port ? far.text() : b.name, at_b[entry],
                     truth_about(cluster, near, at_a[entry]),
                     truth_about(cluster, far, at_b[entry])),
         fix + ", or move the cables back",
         {near, far}});
  }
  for (const Cable* cable : unlisted) {
    if (stale || !cable->suits_rdma()) continue;
    findings.push_back(about(*cable, Severity::warning, "unused-cable",
                             fmt::format("{} is not in {}", cable->text(), source), fix));
  }
}

void compare_address(const Host& host, const Words& ips, const std::string& source,
                     Findings& findings) {
  const auto listed = ips.empty() ? std::nullopt : Network::parse(ips.front());
  if (!listed || !host.interfaces || listed->is_loopback()) return;
  for (const auto& [name, facts] : *host.interfaces) {
    if (std::ranges::count(facts.addresses, listed->address, &Network::address) > 0) return;
  }
  findings.push_back({Severity::warning,
                      "stale-address",
                      fmt::format("{} gives {} the address {}, which it does not have", source,
                                  host.name, ips.front()),
                      "correct it, or write a new one with `boltccl doctor --output`",
                      {{&host}}});
}

}  // namespace

Hostfile make_hostfile(const Cluster& cluster, const Words& envs) {
  require_knowledge(cluster);
  Hostfile file{"", envs, {}, {}};
  const std::vector<int> order = choose_backend(cluster, file);
  Words unaddressed;
  for (const int index : order) {
    const Host& host = cluster.hosts()[index];
    const std::optional<Network> address = control_address(cluster, host);
    if (!address) unaddressed.push_back(host.name);
    file.hosts.push_back(
        {host.name, {address ? dotted(address->address) : without_user(host.name)}, {}});
    for (const int peer : order) {
      Words& cell = file.hosts.back().devices.emplace_back();
      for (const Cable* cable : cluster.between(index, peer, &Cable::suits_rdma)) {
        cell.push_back(cable->end_on(index).port->device());
      }
    }
  }
  for (const Cable& cable : cluster.cables()) {
    if (!cable.joins_two_hosts() || cable.suits_rdma()) continue;
    file.remarks.push_back(cable.text() + " is left out, since RDMA cannot use it");
  }
  if (!unaddressed.empty()) {
    file.remarks.push_back(
        fmt::format("no address is known for {}, so \"ips\" holds the name", listing(unaddressed)));
  }
  return file;
}

void compare_hostfile(const Cluster& cluster, const settings::Cabling& listed,
                      const std::string& source, Findings& findings) {
  const std::vector<const Host*> hosts = match_hosts(cluster, listed, source);
  for (int a = 0; a < listed.size(); ++a) {
    compare_address(*hosts[a], listed.host(a).ips, source, findings);
    if (!listed.has_cables()) continue;
    if (!knows_devices(*hosts[a])) {
      findings.push_back({Severity::warning,
                          "hostfile-unchecked",
                          fmt::format("{} cannot be checked for {}, whose devices are unknown",
                                      source, hosts[a]->name),
                          fmt::format("it takes {} and {}", probe::ports.file, probe::names.file),
                          {{hosts[a]}}});
      continue;
    }
    for (int b = a + 1; b < listed.size(); ++b) {
      if (!knows_devices(*hosts[b])) continue;
      compare_pair(cluster, *hosts[a], listed.devices(a, b), *hosts[b], listed.devices(b, a),
                   source, findings);
    }
  }
  sort_by_severity(findings);
}

}  // namespace boltccl::command::doctor
