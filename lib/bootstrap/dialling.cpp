#include "bootstrap/dialling.hpp"

#include <algorithm>
#include <map>
#include <sstream>

#include "platform/fail.hpp"
#include "settings/variables.hpp"

namespace boltccl::bootstrap {
namespace {

// Long enough for a lost SYN to be sent again.
constexpr Seconds connect_patience{2.5};
constexpr Seconds handshake_patience{10};
// Wi-Fi, tunnels and virtual machines often report no rate.
constexpr double unreported_rate = 200e6 / 8;
// A route this many times slower than the best would add less than it delays.
constexpr double slowest_share = 4;

// Each entry is NAME, or NAME=GBITS to correct the rate that the interface reports.
std::map<std::string, double> declared_rates(const std::string& interfaces) {
  std::map<std::string, double> rates;
  std::istringstream list(interfaces);
  for (std::string entry; std::getline(list, entry, ',');) {
    const std::size_t sign = entry.find('=');
    double& rate = rates[entry.substr(0, sign)];
    if (sign == std::string::npos) continue;
    const settings::Variable figure{"a rate in BOLTCCL_INTERFACE", entry.substr(sign + 1)};
    const double gigabits = figure.as_number();
    if (gigabits < 0.001 || gigabits > 10000) figure.refuse("from 0.001 to 10000 Gbit/s");
    rate = gigabits * 1e9 / 8;
  }
  return rates;
}

// A door that is crowded with strangers drops the caller that has waited longest.
platform::Socket dial_one(const platform::Address& address, const control::Key& key,
                          const control::Introduction& guest) {
  constexpr int most_tries = 16;
  for (int tries = 1;; ++tries) {
    auto socket = platform::Socket::connect(address, deadline_after(connect_patience));
    try {
      control::introduce(socket, key, guest, deadline_after(handshake_patience));
      return socket;
    } catch (const Error& error) {
      if (error.code() != BOLTCCL_PEER_LOST || tries == most_tries) throw;
    }
  }
}

}  // namespace

std::vector<platform::InterfaceAddress> allowed_addresses(const std::string& interfaces) {
  const std::map<std::string, double> rates = declared_rates(interfaces);
  std::vector<platform::InterfaceAddress> addresses = platform::interface_addresses();
  std::erase_if(addresses, [&](const platform::InterfaceAddress& own) {
    return interfaces.empty() ? own.ip.is_loopback() : !rates.contains(own.name);
  });
  for (platform::InterfaceAddress& own : addresses) {
    if (!rates.empty() && rates.at(own.name) > 0) own.rate = rates.at(own.name);
  }
  if (addresses.empty() && !interfaces.empty()) {
    fail(BOLTCCL_INVALID_SETTING, "BOLTCCL_INTERFACE is '{}', but no such interface has an address",
         interfaces);
  }
  std::ranges::sort(addresses, {}, [](const auto& own) {
    return std::tuple(!own.ip.is_v4(), -own.rate, own.name, own.ip.bytes);
  });
  return addresses;
}

std::vector<Outlet> own_outlets(const std::string& interfaces) {
  std::vector<Outlet> outlets;
  for (const auto& own : allowed_addresses(interfaces))
    outlets.push_back({own.ip, own.name, own.rate});
  return outlets;
}

std::vector<platform::Ip> ips_of(const std::vector<Outlet>& outlets) {
  std::vector<platform::Ip> ips(outlets.size());
  std::ranges::transform(outlets, ips.begin(), &Outlet::ip);
  return ips;
}

std::vector<Outlet> data_routes(const std::vector<platform::InterfaceAddress>& ours,
                                const std::vector<Outlet>& theirs,
                                const std::vector<std::vector<Outlet>>& others) {
  struct Way {
    Outlet outlet;
    const platform::InterfaceAddress* own;
    bool reported;
  };
  std::vector<Way> ways;
  for (const Outlet& outlet : theirs) {
    if (std::ranges::count(ours, outlet.ip, &platform::InterfaceAddress::ip) > 0) continue;
    for (const platform::InterfaceAddress& own : ours) {
      if (!own.shares_subnet(outlet.ip)) continue;
      const auto sharers = std::ranges::count_if(others, [&](const std::vector<Outlet>& other) {
        return std::ranges::any_of(other, [&](auto& each) { return own.shares_subnet(each.ip); });
      });
      const auto known = [](double rate) { return rate > 0 ? rate : unreported_rate; };
      const double rate =
          std::min(known(own.rate), known(outlet.rate)) / static_cast<double>(sharers + 1);
      ways.push_back({{outlet.ip, outlet.interface, rate}, &own, own.rate > 0 && outlet.rate > 0});
    }
  }
  const auto breadth = [](const Way& way) { return std::ranges::count(way.own->mask.bytes, 0); };
  std::ranges::sort(ways, {}, [&](const Way& way) {
    return std::tuple(-way.outlet.rate, !way.outlet.ip.is_v4(), breadth(way), way.outlet.ip.bytes,
                      way.own->name);
  });

  // An interface with several addresses is still one wire, and the system sends to a subnet by one
  // interface alone.
  const auto clash = [](const Way& a, const Way& b) {
    return a.own->name == b.own->name || a.outlet.interface == b.outlet.interface ||
           a.own->shares_subnet(b.outlet.ip);
  };
  std::vector<Way> chosen;
  std::vector<Outlet> routes;
  for (const Way& way : ways) {
    const bool by_guess = !way.reported && !ways[0].reported;
    const bool is_worse =
        by_guess ? way.outlet.rate < ways[0].outlet.rate || way.own->mask != ways[0].own->mask
                 : way.outlet.rate * slowest_share < ways[0].outlet.rate;
    if (is_worse ||
        std::ranges::any_of(chosen, [&](const Way& other) { return clash(way, other); }))
      continue;
    chosen.push_back(way);
    routes.push_back(way.outlet);
    if (by_guess) routes.back().rate = 0;
  }
  return routes;
}

std::vector<platform::Address> routes_to(const std::vector<platform::Ip>& theirs,
                                         std::optional<platform::Ip> known, std::uint16_t port) {
  const std::vector<platform::InterfaceAddress> ours = platform::interface_addresses();
  std::vector<platform::Address> near;
  std::vector<platform::Address> far;
  if (known) near.emplace_back(*known, port);
  for (const platform::Ip& ip : theirs) {
    // Container bridges give many hosts the same address.
    if (ip == known || std::ranges::any_of(ours, [&](auto& own) { return own.ip == ip; })) continue;
    const bool is_near =
        std::ranges::any_of(ours, [&](auto& own) { return own.shares_subnet(ip); });
    (is_near ? near : far).emplace_back(ip, port);
  }
  return near.empty() ? far : near;
}

platform::Socket dial(const std::vector<platform::Address>& addresses, const control::Key& key,
                      const control::Introduction& guest) {
  std::optional<Error> failure;
  for (const platform::Address& address : addresses) {
    try {
      return dial_one(address, key, guest);
    } catch (const Error& error) {
      if (!failure || error.code() == BOLTCCL_MISMATCH) failure = error;
    }
  }
  throw failure.value_or(Error(BOLTCCL_SYSTEM_ERROR, "the host has no address to connect to"));
}

}  // namespace boltccl::bootstrap
