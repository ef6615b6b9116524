#include "command/setup/plan.hpp"

#include <algorithm>

#include "command/doctor/addressing.hpp"
#include "command/status.hpp"

namespace boltccl::command::setup {
namespace {

using doctor::Addressing;
using doctor::Cable;
using doctor::dotted;
using doctor::End;
using doctor::Host;

constexpr int cable_prefix = 30;

// Hands out subnets that overlap no network that any host has, or has a route to.
class Subnets {
 public:
  Subnets(const Cluster& cluster, const std::optional<Network>& pool) {
    for (const char* range : {"10.77.0.0/16", "172.29.0.0/16", "192.168.192.0/18"}) {
      pools_.push_back(*Network::parse(range));
    }
    if (pool) pools_ = {*pool};
    for (const Host& host : cluster.hosts()) {
      for (const auto& [name, facts] : host.interfaces.value_or(Interfaces())) {
        held_.insert(held_.end(), facts.addresses.begin(), facts.addresses.end());
      }
      for (const auto& [name, device] : host.devices.value_or(Devices())) {
        held_.insert(held_.end(), device.addresses.begin(), device.addresses.end());
      }
      avoided_.insert(avoided_.end(), host.routes.begin(), host.routes.end());
      if (host.reached_from.ipv4) avoided_.push_back({host.reached_from.ipv4->address, 24});
    }
    avoided_.insert(avoided_.end(), held_.begin(), held_.end());
  }

  Network take() {
    Words names;
    for (const Network& pool : pools_) {
      for (std::uint64_t next = pool.first(); next < pool.last();) {
        const Network subnet{static_cast<std::uint32_t>(next), cable_prefix};
        const auto clash = std::ranges::find_if(
            avoided_, [&](const Network& used) { return used.overlaps(subnet); });
        if (clash == avoided_.end()) return avoided_.emplace_back(subnet);
        next = std::uint64_t{std::max(clash->last(), subnet.last())} + 1;
      }
      names.push_back(pool.text());
    }
    refuse("no subnet is free in {}; name another range with --subnet", doctor::listing(names));
  }

  // The other address of a cable's subnet, as when one Mac has restarted, unless some host has
  // anything else in that subnet.
  [[nodiscard]] std::optional<Network> partner_of(const std::optional<Network>& own) const {
    if (!own || own->prefix != cable_prefix) return std::nullopt;
    if (own->address == own->first() || own->address == own->last()) return std::nullopt;
    const auto is_other = [&](const Network& used) {
      return used.overlaps(*own) && (used.address != own->address || used.prefix == cable_prefix);
    };
    if (std::ranges::count_if(held_, is_other) > 1) return std::nullopt;
    return Network{own->address ^ 3, cable_prefix};
  }

 private:
  using Interfaces = std::map<std::string, doctor::Interface>;
  using Devices = std::map<std::string, doctor::Device>;

  std::vector<Network> pools_;
  std::vector<Network> held_;
  std::vector<Network> avoided_;
};

std::string set_address(const std::string& interface, const Network& network) {
  return fmt::format("ifconfig {} inet {} netmask {}", interface, dotted(network.address),
                     dotted(network.mask()));
}

// A connection is cut at either of its ends: where ssh arrives, or where this command runs.
void note_hazard(const Cluster& cluster, const Host& host, const std::string& interface,
                 Plan& plan) {
  const doctor::Interface* facts = host.interface(interface);
  const auto is_here = [&](const doctor::LoginEnd& end) {
    return facts != nullptr && end.is_held_by(*facts);
  };
  for (const Host& reached : cluster.hosts()) {
    const doctor::LoginEnd& server = host.reached_at;
    const bool arrives = server.zone.empty() ? is_here(server) : server.zone == interface;
    if (&reached == &host ? !arrives : !is_here(reached.reached_from)) continue;
    plan.hazards.push_back(
        fmt::format("ssh reaches {} through {}{}, and changing that would cut it off; use its "
                    "Ethernet or Wi-Fi "
                    "address, or type the commands at that Mac",
                    reached.name, interface, &reached == &host ? "" : " of " + host.name));
  }
}

void plan_address(const Cluster& cluster, const Cable& cable, const End& end,
                  const Network& network, Plan& plan) {
  const std::string& interface = end.port->interface;
  const doctor::EndAddress old = doctor::addresses_of(end).front();  // which ifconfig replaces
  const std::string undo =
      old.address && old.has_prefix
          ? set_address(interface, *old.address)
          : fmt::format("ifconfig {} inet {} -alias", interface, dotted(network.address));
  plan.steps.push_back(
      {Stage::address, end.host->name, cable.text(), set_address(interface, network), undo});
  note_hazard(cluster, *end.host, interface, plan);
}

// A slow cable gets addresses too, since TCP can use it.
bool needs_addresses(const Cable& cable) {
  const Addressing state = doctor::addressing_of(cable);
  return cable.joins_two_hosts() && cable.is_agreed() && cable.dock().empty() &&
         state != Addressing::sound && state != Addressing::self_assigned;
}

void plan_addresses(const Cluster& cluster, const Cable& cable, Subnets& subnets, Plan& plan) {
  for (const End& end : cable.ends) {
    if (!end.port->interface.empty()) continue;
    plan.obstacles.push_back(fmt::format("the interface of {} is unknown without its line in {}",
                                         end.text(), doctor::probe::names.file));
    return;
  }
  for (const int side : {0, 1}) {
    const End& end = cable.ends[side];
    const auto partner =
        subnets.partner_of(doctor::address_of(cable, cable.ends[1 - side]).address);
    if (partner && !doctor::address_of(cable, end).address)
      return plan_address(cluster, cable, end, *partner, plan);
  }
  Network address = subnets.take();
  for (const End& end : cable.ends) {
    ++address.address;
    plan_address(cluster, cable, end, address, plan);
  }
}

// A bridge that is in no loop, and whose ports have their addresses, does no harm.
void plan_bridges(const Cluster& cluster, const Host& host, Plan& plan) {
  Words bridges;
  for (const Cable* cable : cluster.cables_of(host)) {
    if (!cluster.is_on_loop(*cable) && !needs_addresses(*cable)) continue;
    const std::string bridge =
        host.interfaces ? host.bridge_of(*cable->end_on(host.index).port) : "bridge0";
    if (bridge.empty() || doctor::has(bridges, bridge)) continue;
    bridges.push_back(bridge);
    plan.steps.push_back(
        {Stage::bridge, host.name, "the Thunderbolt bridge, which floods a loop of cables",
         fmt::format("ifconfig {} down", bridge), fmt::format("ifconfig {} up", bridge)});
    note_hazard(cluster, host, bridge, plan);
  }
}

}  // namespace

void plan_network(const Cluster& cluster, const std::optional<Network>& pool, Plan& plan) {
  Words unseen;
  for (const Host& host : cluster.hosts()) {
    if (!host.unreachable.empty()) {
      plan.obstacles.push_back(fmt::format("{} is unreachable: {}", host.name, host.unreachable));
    } else if (host.same_as) {
      plan.obstacles.push_back(fmt::format("{} is {} again", host.name, host.same_as->name));
    } else if (host.is_mac() && !host.ports) {
      plan.obstacles.push_back(fmt::format("the cables of {} are unknown", host.name));
    } else if (host.is_mac() && !host.interfaces) {
      unseen.push_back(host.name);
    }
    plan_bridges(cluster, host, plan);
  }
  if (!unseen.empty()) {
    plan.assumptions.push_back(fmt::format(
        "with no output of ifconfig from {}, this takes the bridge to be on and the ports to have "
        "no address, and cannot avoid the networks in use",
        doctor::listing(unseen)));
  }
  Subnets subnets(cluster, pool);
  for (const Cable& cable : cluster.cables()) {
    if (needs_addresses(cable)) plan_addresses(cluster, cable, subnets, plan);
  }
}

}  // namespace boltccl::command::setup
