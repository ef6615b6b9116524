// What is wrong with one cable. The checks go from the plug upwards, and stop at the first cause,
// so that its consequences are not reported as further faults.
#include <fmt/core.h>

#include <algorithm>

#include "command/doctor/addressing.hpp"
#include "command/doctor/findings.hpp"

namespace boltccl::command::doctor {
namespace {

using Verdict = std::optional<Finding>;

constexpr const char* run_setup = "run `boltccl setup`, which gives each cable a subnet of its own";

Finding fault_of(const Cable& cable, const char* code, const std::string& predicate,
                 const std::string& fix) {
  return about(cable, Severity::fault, code, fmt::format("{} {}", cable.text(), predicate), fix);
}

template <class Test>
Words ends_where(const Cable& cable, Test holds) {
  Words names;
  for (const End& end : cable.ends) {
    if (!holds(end)) continue;
    const std::string& name = end.port->interface;
    names.push_back(name.empty() ? end.text() : fmt::format("{} ({})", end.text(), name));
  }
  return names;
}

Verdict check_plugs(const Cable& cable) {
  if (cable.ends.size() == 2 && !cable.joins_two_hosts()) {
    return fault_of(cable, "self-cable", "is a cable from a Mac to itself",
                    "unplug it, or move one end to another Mac");
  }
  if (!cable.dock().empty()) {
    return fault_of(cable, "behind-dock",
                    fmt::format("runs through a dock or hub ({})", cable.dock()),
                    "plug the cable straight into both Macs");
  }
  if (cable.ends.size() == 2 && !cable.is_agreed()) {
    const End& blind = cable.ends[cable.ends[0].sees ? 1 : 0];
    return fault_of(
        cable, "one-sided",
        fmt::format("is one-sided: {} does not see the other end", blind.text()),
        "reseat both plugs, with no dock between them; if that fails, replace the cable");
  }
  const auto is_old = [](const End& end) { return end.host->rdma() == Rdma::thunderbolt4; };
  if (cable.is_slow() && std::ranges::none_of(cable.ends, is_old)) {
    return fault_of(
        cable, "slow-cable",
        fmt::format("runs at {} Gb/s, and RDMA needs {} Gb/s", cable.gbps(), rdma_gbps),
        fmt::format("replace the cable with a Thunderbolt 5 one{}",
                    cable.ends.size() == 1 ? ", if the other Mac has Thunderbolt 5" : ""));
  }
  return {};
}

Verdict check_devices(const Cable& cable) {
  const Words absent = ends_where(cable, [](const End& end) {
    return end.host->devices && !end.port->interface.empty() &&
           end.host->device(end.port->device()) == nullptr;
  });
  if (!absent.empty()) {
    return fault_of(cable, "no-device", "has no RDMA device at " + listing(absent),
                    "replug the cable or try another port; if that fails, restart the Mac");
  }
  const Words down = ends_where(cable, [](const End& end) {
    const Device* device = end.host->device(end.port->device());
    return device != nullptr && !device->active.value_or(true);
  });
  if (down.empty()) return {};
  if (cable.ends.size() == 1 && !cable.ends[0].sees->offers_rdma) {
    return fault_of(cable, "rdma-seems-off", "is down, and the other Mac seems to have RDMA off",
                    fmt::format("on the other Mac: {}", enable_rdma));
  }
  return fault_of(cable, "port-down", "is connected, but the RDMA port is down at " + listing(down),
                  "replug the cable; if the port stays down, restart both Macs");
}

// For a cable whose addresses are in order as far as the interfaces show.
Verdict check_address_use(const Cable& cable) {
  const Words late = ends_where(cable, [&](const End& end) {
    const Device* device = end.host->device(end.port->device());
    return device && device->active.value_or(false) && device->lists_addresses &&
           std::ranges::count(device->addresses, address_of(cable, end).address->address,
                              &Network::address) == 0;
  });
  if (!late.empty()) {
    return fault_of(cable, "no-ipv4-gid",
                    "has IPv4 addresses, but no IPv4 GID in the RDMA device at " + listing(late),
                    "wait a minute and look again; then replug the cable");
  }
  if (addressing_of(cable) == Addressing::self_assigned) {
    return about(cable, Severity::warning, "self-assigned",
                 cable.text() + " has self-assigned addresses, which can come late and change",
                 "if jobs fail to connect, give both ports fixed addresses");
  }
  for (const End& end : cable.ends) {
    const std::string clash = clash_at(cable, end);
    if (clash.empty()) continue;
    return about(cable, Severity::warning, "subnet-clash",
                 fmt::format("{} uses {}, which overlaps {} on {}", cable.text(),
                             address_of(cable, end).address->text(), clash, end.host->name),
                 "remove the cable's addresses and " + std::string(run_setup));
  }
  return {};
}

Verdict check_addresses(const Cable& cable) {
  switch (addressing_of(cable)) {
    case Addressing::unknown: return {};
    case Addressing::missing: {
      const Words bare =
          ends_where(cable, [&](const End& end) { return address_of(cable, end).is_missing(); });
      return fault_of(cable, "no-ipv4", "has no IPv4 address at " + listing(bare), run_setup);
    }
    case Addressing::mismatched:
      return fault_of(cable, "subnet-mismatch",
                      fmt::format("has addresses that cannot reach each other, {} and {}",
                                  address_of(cable, cable.ends[0]).address->text(),
                                  address_of(cable, cable.ends[1]).address->text()),
                      run_setup);
    default: return check_address_use(cable);
  }
}

}  // namespace

void examine_cable(const Cluster& cluster, const Cable& cable, Findings& findings) {
  const auto add = [&](const Verdict& verdict) {
    if (verdict) findings.push_back(*verdict);
    return verdict.has_value();
  };
  if (cable.ends.size() == 1) {
    add(about(cable, Severity::note, "other-mac",
              cable.text() + " leads to none of the Macs that were examined",
              "to check that end too, name every Mac with --hosts"));
    if (cluster.size() > 1) return;
  }
  if (add(check_plugs(cable))) return;
  bool switched_off = false;
  for (const End& end : cable.ends) {
    const Rdma rdma = end.host->rdma();
    if (rdma == Rdma::thunderbolt4) return;
    switched_off |=
        (rdma != Rdma::on && rdma != Rdma::unknown) || seems_to_have_rdma_off(cluster, *end.host);
  }
  if (!switched_off && add(check_devices(cable))) return;
  add(check_addresses(cable));
}

}  // namespace boltccl::command::doctor
