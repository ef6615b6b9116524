// What is wrong with a host as a whole. Each finding also names the cables that it spoils.
#include <fmt/core.h>

#include <algorithm>

#include "command/doctor/findings.hpp"
#include "command/doctor/shape.hpp"
#include "command/remote/shell.hpp"

namespace boltccl::command::doctor {
namespace {

class HostExamination {
 public:
  HostExamination(const Cluster& cluster, const Host& host, Findings& findings)
      : cluster_(cluster), host_(host), cables_(cluster.cables_of(host)), findings_(findings) {}

  void run() {
    if (!host_.unreachable.empty()) {
      return add(Severity::fault, "unreachable", "could not be examined: " + host_.unreachable,
                 fmt::format("check that it is awake with Remote Login on, and that `ssh {} true` "
                             "asks for nothing (ssh-copy-id installs your key)",
                             remote::quote(host_.name)));
    }
    if (host_.same_as) {
      return add(Severity::fault, "same-mac",
                 fmt::format("is the same Mac as {}: their ports have the same identities",
                             host_.same_as->name),
                 "name each Mac once");
    }
    check_driver();
    check_rdma();
    check_for_cables();
    check_bridge();
    if (!host_.ports && host_.is_mac()) check_devices_alone();
  }

 private:
  void add(Severity severity, const char* code, const std::string& predicate,
           const std::string& fix, const std::vector<const Cable*>& spoilt = {}) {
    Finding finding{severity, code, host_.name + ' ' + predicate, fix, {{&host_}}, spoilt};
    Words names;
    for (const Cable* cable : spoilt) {
      names.push_back(cable->text());
      finding.places.insert(finding.places.end(), cable->ends.begin(), cable->ends.end());
    }
    if (!names.empty()) finding.message += "; this affects " + listing(names);
    findings_.push_back(std::move(finding));
  }

  void check_driver() {
    if (host_.hung.empty()) return;
    add(Severity::fault, "wedged-driver",
        fmt::format("has a wedged RDMA driver: {} did not return", listing(host_.hung)),
        "unplug its Thunderbolt cables and plug them in again; if it still hangs, reboot it",
        cables_);
  }

  void check_rdma() {
    const std::string tcp = "use TCP, with --transport tcp";
    const auto fault = [&](const char* code, const std::string& predicate, const std::string& fix) {
      add(Severity::fault, code, predicate, fix, cables_);
    };
    switch (host_.rdma()) {
      case Rdma::off: return fault("rdma-off", "has RDMA off", enable_rdma);
      case Rdma::off_or_thunderbolt4:
        return fault("no-rdma-devices", "has no RDMA devices: RDMA is off, or it has Thunderbolt 4",
                     fmt::format("if `rdma_ctl status` says disabled, {}; if it says enabled, {}",
                                 enable_rdma, tcp));
      case Rdma::no_devices:
        return fault("no-rdma-devices", "has Thunderbolt 5 and RDMA enabled, yet no RDMA devices",
                     "restart it, since the setting takes effect at boot");
      case Rdma::thunderbolt4:
        return fault("thunderbolt-4", "is a Thunderbolt 4 (or older) Mac, which cannot do RDMA",
                     "Recovery will not help; " + tcp);
      case Rdma::old_macos:
        return fault("old-macos",
                     fmt::format("runs macOS {}, and RDMA needs 26.2 or later", host_.version),
                     "update macOS and then enable RDMA in Recovery, or " + tcp);
      case Rdma::unknown: return check_rdma_by_hearsay();
      case Rdma::on:
      case Rdma::not_a_mac: return;
    }
  }

  // The missing service is only a sign, until a peer's port is also down.
  void check_rdma_by_hearsay() {
    if (!seems_to_have_rdma_off(cluster_, host_)) return;
    const bool peer_is_down = std::ranges::any_of(cables_, [](const Cable* cable) {
      return std::ranges::any_of(cable->ends, [](const End& end) {
        const Device* device = end.host->device(end.port->device());
        return device != nullptr && !device->active.value_or(true);
      });
    });
    add(peer_is_down ? Severity::fault : Severity::warning, "rdma-seems-off",
        "may have RDMA off: it does not offer the service to its peers",
        fmt::format("if `rdma_ctl status` there says disabled, {}", enable_rdma), cables_);
  }

  void check_for_cables() {
    const bool alone = cluster_.size() == 1;
    if (!host_.is_mac()) {
      return add(alone ? Severity::note : Severity::fault, "not-a-mac",
                 fmt::format("runs {}, so it has no Thunderbolt RDMA cable", host_.system),
                 "ranks on one machine use shared memory, and others reach it over TCP");
    }
    if (!host_.ports) {
      return add(Severity::fault, "cables-unknown",
                 "gave no list of its ports, so no cable is known",
                 fmt::format("run `{}` there; a capture keeps the output in {}",
                             probe::ports.command, probe::ports.file));
    }
    // A Mac that is no known host may be one that could not be read.
    const bool all_read = std::ranges::all_of(
        cluster_.hosts(), [](const Host& other) { return other.ports || !other.is_mac(); });
    if (std::ranges::any_of(cables_, [&](const Cable* cable) {
          return cable->joins_two_hosts() || (cable->ends.size() == 1 && (alone || !all_read));
        })) {
      return;
    }
    std::string fix = "join it to another Mac";
    for (const MissingCable& cable : missing_cables(cluster_)) {
      if ((cable.a.host != &host_ && cable.b.host != &host_) || !cable.a.port || !cable.b.port) {
        continue;
      }
      fix = cable.advice();
      break;
    }
    add(Severity::fault, "no-cable",
        alone ? "has no cable to another Mac" : "has no cable to any of the other hosts",
        fix + " with a Thunderbolt 5 cable; if one is there, reseat or replace it");
  }

  void check_bridge() {
    std::map<std::string, std::vector<const Cable*>> looped;  // a cable for each of its ends here
    for (const Cable* cable : cables_) {
      for (const End& end : cable->ends) {
        const std::string bridge = end.host == &host_ ? host_.bridge_of(*end.port) : "";
        if (!bridge.empty() && cluster_.is_on_loop(*cable)) looped[bridge].push_back(cable);
      }
    }
    if (!host_.interfaces) return;
    for (const auto& [bridge, facts] : *host_.interfaces) {
      const std::string fix = fmt::format("run `sudo ifconfig {} down` on {}", bridge, host_.name);
      std::vector<const Cable*>& cables = looped[bridge];
      if (cables.size() > 1) {
        cables.erase(std::ranges::unique(cables).begin(), cables.end());
        add(Severity::fault, "bridge-loop",
            fmt::format("has the Thunderbolt bridge ({}) on in a loop of cables, which can flood "
                        "the network",
                        bridge),
            fix + ", before any traffic; `boltccl setup` does that", cables);
      } else if (facts.up && facts.members.size() > 1 && host_.is_mac() &&
                 (bridge == "bridge0" || host_.is_thunderbolt(bridge))) {
        add(Severity::note, "bridge-on",
            fmt::format("has the Thunderbolt bridge ({}) on, holding {}", bridge,
                        listing(facts.members)),
            "before you close a loop of cables, " + fix);
      }
    }
  }

  // With no list of ports, an active device is the only sign of a cable.
  void check_devices_alone() {
    if (!host_.devices) return;
    for (const auto& [name, device] : *host_.devices) {
      if (!device.active.value_or(false) || !device.lists_addresses || !device.addresses.empty())
        continue;
      add(Severity::fault, "no-ipv4", "has no IPv4 address on " + name,
          "give the port itself an address; `boltccl setup` prints the commands");
    }
  }

  const Cluster& cluster_;
  const Host& host_;
  std::vector<const Cable*> cables_;
  Findings& findings_;
};

}  // namespace

bool seems_to_have_rdma_off(const Cluster& cluster, const Host& host) {
  if (host.rdma() != Rdma::unknown) return false;
  bool seen = false;
  for (const Cable* cable : cluster.cables_of(host)) {
    for (const End& end : cable->ends) {
      if (end.host == &host || end.sees == nullptr) continue;
      if (end.sees->offers_rdma) return false;
      seen |= cable->suits_rdma();
    }
  }
  return seen;
}

void examine_host(const Cluster& cluster, const Host& host, Findings& findings) {
  HostExamination(cluster, host, findings).run();
}

}  // namespace boltccl::command::doctor
