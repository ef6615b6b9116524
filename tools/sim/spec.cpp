#include "sim/spec.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "platform/fail.hpp"

namespace boltccl::sim {
namespace {

// Written so that a NaN is out of range.
template <class Number>
void require_within(std::string_view what, Number value, Number least, Number most) {
  if (value >= least && value <= most) return;
  fail(BOLTCCL_INVALID_SETTING, "simulated cluster: {} is {}, but must be from {} to {}", what,
       value, least, most);
}

std::ptrdiff_t index_of(std::string_view name, std::span<const std::string_view> names,
                        std::string_view what) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    fail(BOLTCCL_INVALID_SETTING, "there is no {} \"{:.80}\"; choose from {}", what, name,
         fmt::join(names, ", "));
  }
  return found - names.begin();
}

Spec without_cables(int hosts, int cables_per_pair) {
  require_within("the number of hosts", hosts, 1, max_hosts);
  require_within("the number of cables a pair", cables_per_pair, 1, max_cables_per_pair);
  return {.hosts = hosts};
}

void validate_cable(const Spec& spec, std::size_t index) {
  const Cable& cable = spec.cables[index];
  for (int end = 0; end < 2; ++end) {
    const Wire& wire = cable.wires[end];
    require_within(fmt::format("a host of cable {}", index), cable.hosts[end], 0, spec.hosts - 1);
    require_within(fmt::format("the latency of cable {} in us", index), wire.latency_us, 0.0, 1e6);
    require_within(fmt::format("the rate of cable {} in GB/s", index), wire.gigabytes_per_second,
                   1e-3, 1e4);
    require_within<std::size_t>(fmt::format("the length of a device name of cable {}", index),
                                cable.devices[end].size(), 0, max_name_length);
  }
  if (cable.hosts[0] == cable.hosts[1]) {
    fail(BOLTCCL_INVALID_SETTING, "simulated cluster: cable {} joins host {} to itself", index,
         cable.hosts[0]);
  }
}

}  // namespace

Spec mesh(int hosts, int cables_per_pair) {
  Spec spec = without_cables(hosts, cables_per_pair);
  for (int host = 0; host < hosts; ++host) {
    for (int peer = host + 1; peer < hosts; ++peer) {
      spec.cables.insert(spec.cables.end(), cables_per_pair, Cable{.hosts = {host, peer}});
    }
  }
  return spec;
}

Spec ring(int hosts, int cables_per_pair) {
  if (hosts <= 2) return mesh(hosts, cables_per_pair);
  Spec spec = without_cables(hosts, cables_per_pair);
  for (int host = 0; host < hosts; ++host) {
    spec.cables.insert(spec.cables.end(), cables_per_pair,
                       Cable{.hosts = {host, (host + 1) % hosts}});
  }
  return spec;
}

Profile parse_profile(std::string_view name) {
  return static_cast<Profile>(index_of(name, profile_names, "profile"));
}

FaultKind parse_fault_kind(std::string_view name) {
  return static_cast<FaultKind>(index_of(name, fault_names, "fault"));
}

void validate_crossing(int cable, int other_cable, const Spec& spec) {
  for (const int index : {cable, other_cable}) {
    require_within("a crossed cable", index, 0, static_cast<int>(spec.cables.size()) - 1);
  }
  if (cable == other_cable) {
    fail(BOLTCCL_INVALID_SETTING, "simulated cluster: cable {} is crossed with itself", cable);
  }
}

void validate(const Fault& fault, const Spec& spec) {
  const std::string_view name = fault_names.at(static_cast<std::size_t>(fault.kind));
  const auto part = [&](std::string_view field) { return fmt::format("{} of {}", field, name); };
  if (fault.cable != all) {
    require_within(part("the cable"), fault.cable, 0, static_cast<int>(spec.cables.size()) - 1);
  }
  require_within<std::uint64_t>(part("\"after\""), fault.after, 0, forever);
  require_within<std::uint64_t>(part("\"times\""), fault.times, 1, forever);
  const bool is_slow = fault.kind == FaultKind::slow;
  require_within(part("the value"), fault.value, is_slow ? 1.0 : 0.0, is_slow ? 1e4 : 1e9);
  if (is_slow && !spec.delay) {
    fail(BOLTCCL_INVALID_SETTING, "simulated cluster: a cable cannot be slow with the delay off");
  }
  for (int cable = 0; cable < std::ssize(spec.cables); ++cable) {
    for (const int host : spec.cables[cable].hosts) {
      if (matches(fault.cable, cable) && matches(fault.host, host)) return;
    }
  }
  fail(BOLTCCL_INVALID_SETTING, "simulated cluster: {} names no cable end (cable {}, host {})",
       name, fault.cable, fault.host);
}

void validate(const Spec& spec) {
  require_within("the number of hosts", spec.hosts, 1, max_hosts);
  require_within<std::size_t>("the number of cables", spec.cables.size(), 0, max_cables);
  require_within("the slow-down", spec.slow_down, 1.0, 1e5);
  require_within("the post cost in us", spec.post_cost_us, 0.0, 1e6);
  require_within("the first device number", spec.first_device, 0, 1'000'000'000);
  if (!spec.delay && spec.slow_down != 1) {
    fail(BOLTCCL_INVALID_SETTING, "simulated cluster: a wire without delay cannot be slowed down");
  }
  for (std::size_t cable = 0; cable < spec.cables.size(); ++cable) validate_cable(spec, cable);
  for (const Fault& fault : spec.faults) validate(fault, spec);
  for (const auto [cable, other] : spec.crossed) validate_crossing(cable, other, spec);
}

}  // namespace boltccl::sim
