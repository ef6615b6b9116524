#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "control/handshake.hpp"
#include "platform/socket.hpp"

namespace boltccl::bootstrap {

// One of a host's addresses, as it tells its peers.
struct Outlet {
  platform::Ip ip;
  std::string interface;
  double rate = 0;  // bytes a second, or 0 if it is not known

  auto fields() { return std::tie(ip, interface, rate); }
};

std::vector<platform::Ip> ips_of(const std::vector<Outlet>& outlets);

// This host's addresses that other hosts might reach. `interfaces` is as BOLTCCL_INTERFACE.
std::vector<Outlet> own_outlets(const std::string& interfaces);

// Which of another host's addresses to try, best first: one that is `known` to work for some
// rank, and those on a subnet of ours. Only for want of both, the others.
std::vector<platform::Address> routes_to(const std::vector<platform::Ip>& theirs,
                                         std::optional<platform::Ip> known, std::uint16_t port);

// The peer's outlets that should carry a pair's data, with the rate that the pair can expect of
// each: those on networks that both hosts are on, except ones far slower than the best. A network
// that `others` are on too is shared with them.
std::vector<Outlet> data_routes(const std::vector<platform::InterfaceAddress>& ours,
                                const std::vector<Outlet>& theirs,
                                const std::vector<std::vector<Outlet>>& others);

// Those of this host's addresses that BOLTCCL_INTERFACE allows.
std::vector<platform::InterfaceAddress> allowed_addresses(const std::string& interfaces);

// Connects to the first address that proves the key, or throws the most telling failure.
platform::Socket dial(const std::vector<platform::Address>& addresses, const control::Key& key,
                      const control::Introduction& guest);

}  // namespace boltccl::bootstrap
