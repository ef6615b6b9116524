#include "command/doctor/addressing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>

namespace boltccl::command::doctor {
namespace {

struct NamedAddress {
  std::string interface;
  Network network;
};

std::vector<NamedAddress> addresses_up(const Host& host) {
  std::vector<NamedAddress> found;
  if (!host.interfaces) return found;
  for (const auto& [name, facts] : *host.interfaces) {
    for (const Network& network : facts.addresses) {
      if (facts.up && !network.is_loopback()) found.push_back({name, network});
    }
  }
  return found;
}

// A VM's network has the same address on every Mac, and joins none of them.
bool is_neighbour(const Host& other, const Network& network) {
  return std::ranges::any_of(addresses_up(other), [&](const NamedAddress& theirs) {
    return network.holds(theirs.network) && network.address != theirs.network.address;
  });
}

Addressing judge_pair(const Cable& cable, const EndAddress& a, const EndAddress& b) {
  if (a.is_missing() || b.is_missing()) return Addressing::missing;
  if (!a.known || !b.known) return Addressing::unknown;
  if (cable.ends.size() == 2 && (a.address->address == b.address->address ||
                                 (a.has_prefix && !a.address->holds(*b.address)) ||
                                 (b.has_prefix && !b.address->holds(*a.address)))) {
    return Addressing::mismatched;
  }
  return a.address->is_self_assigned() || b.address->is_self_assigned() ? Addressing::self_assigned
                                                                        : Addressing::sound;
}

// A port can have several addresses, such as a self-assigned one beside its given one.
std::array<EndAddress, 2> best_pair(const Cable& cable) {
  std::vector<std::array<EndAddress, 2>> pairs;
  for (const EndAddress& a : addresses_of(cable.ends.front())) {
    for (const EndAddress& b : addresses_of(cable.ends.back())) pairs.push_back({a, b});
  }
  const auto is_given = [](const EndAddress& one) {
    return one.address && !one.address->is_self_assigned();
  };
  return *std::ranges::max_element(pairs, {}, [&](const std::array<EndAddress, 2>& pair) {
    return std::pair(judge_pair(cable, pair[0], pair[1]), std::ranges::count_if(pair, is_given));
  });
}

}  // namespace

std::vector<EndAddress> addresses_of(const End& end) {
  const Interface* facts = end.host->interface(end.port->interface);
  const Device* device = end.host->device(end.port->device());
  if (facts == nullptr && (device == nullptr || !device->lists_addresses)) return {EndAddress{}};
  std::vector<EndAddress> all;
  for (const Network& address : facts ? facts->addresses : device->addresses) {
    all.push_back({true, address, facts != nullptr});
  }
  if (all.empty()) all.push_back({true, {}, facts != nullptr});
  return all;
}

EndAddress address_of(const Cable& cable, const End& end) {
  return best_pair(cable)[end.port == cable.ends.front().port ? 0 : 1];
}

Addressing addressing_of(const Cable& cable) {
  const auto [a, b] = best_pair(cable);
  return judge_pair(cable, a, b);
}

std::string clash_at(const Cable& cable, const End& end) {
  const std::optional<Network> own = address_of(cable, end).address;
  for (const auto& [name, network] : addresses_up(*end.host)) {
    if (own && name != end.port->interface && network.overlaps(*own)) {
      return fmt::format("{} ({})", name, network.text());
    }
  }
  return "";
}

std::optional<Network> control_address(const Cluster& cluster, const Host& host) {
  const std::vector<NamedAddress> choices = addresses_up(host);
  const std::optional<Network>& login = host.reached_at.ipv4;
  if (choices.empty()) return login && !login->is_loopback() ? login : std::nullopt;
  const auto merit = [&](const NamedAddress& choice) {
    const auto neighbours = std::ranges::count_if(cluster.hosts(), [&](const Host& other) {
      return &other != &host && is_neighbour(other, choice.network);
    });
    const bool by_ssh = login && login->address == choice.network.address;
    return std::tuple(!host.is_thunderbolt(choice.interface), !choice.network.is_self_assigned(),
                      neighbours, by_ssh, choice.interface.starts_with('e'));
  };
  return std::ranges::max_element(choices, {}, merit)->network;
}

}  // namespace boltccl::command::doctor
