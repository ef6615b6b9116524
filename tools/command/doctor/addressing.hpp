// The IPv4 addresses of a cable's ends, which RDMA needs on the ports themselves.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "command/doctor/cluster.hpp"

namespace boltccl::command::doctor {

struct EndAddress {
  bool known = false;
  std::optional<Network> address;
  bool has_prefix = false;  // an RDMA device does not tell it

  [[nodiscard]] bool is_missing() const { return known && !address; }
};
// The port's own addresses, by its interface or else by its RDMA device, with the primary one
// first. If it has none, or they are unknown, one entry says so.
std::vector<EndAddress> addresses_of(const End& end);
// The one of those that serves the cable best. `end` is one of the cable's.
EndAddress address_of(const Cable& cable, const End& end);

enum class Addressing : std::uint8_t { unknown, missing, mismatched, self_assigned, sound };
Addressing addressing_of(const Cable& cable);

// Another interface of the same host whose network overlaps this end's, as "en0 (10.0.0.2/8)".
std::string clash_at(const Cable& cable, const End& end);

// The address at which the other hosts are likeliest to reach `host`, whatever the cables do.
std::optional<Network> control_address(const Cluster& cluster, const Host& host);

}  // namespace boltccl::command::doctor
