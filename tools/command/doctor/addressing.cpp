#include "command/doctor/addressing.hpp"

#include <fmt/core.h>

#include <algorithm>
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

}  // namespace

EndAddress address_of(const End& end) {
  if (const Interface* facts = end.host->interface(end.port->interface)) {
    if (facts->addresses.empty()) return {true, {}, true};
    return {true, facts->addresses.front(), true};
  }
  const Device* device = end.host->device(end.port->device());
  if (device == nullptr || !device->lists_addresses) return {};
  return {true, device->address, false};
}

Addressing addressing_of(const Cable& cable) {
  const EndAddress a = address_of(cable.ends.front());
  const EndAddress b = address_of(cable.ends.back());
  if (a.is_missing() || b.is_missing()) return Addressing::missing;
  if (!a.known || !b.known) return Addressing::unknown;
  if (cable.ends.size() == 2 && (a.address->address == b.address->address ||
                                 (a.has_prefix && !a.address->holds(*b.address)) ||
                                 (b.has_prefix && !b.address->holds(*a.address)))) {
    return Addressing::mismatched;
  }
  return a.address->is_self_assigned() ? Addressing::self_assigned : Addressing::sound;
}

std::string clash_at(const End& end) {
  const std::optional<Network> own = address_of(end).address;
  for (const auto& [name, network] : addresses_up(*end.host)) {
    if (own && name != end.port->interface && network.overlaps(*own)) {
      return fmt::format("{} ({})", name, network.text());
    }
  }
  return "";
}

std::optional<Network> control_address(const Cluster& cluster, const Host& host) {
  const std::vector<NamedAddress> choices = addresses_up(host);
  if (choices.empty()) {
    return host.reached_at && !host.reached_at->is_loopback() ? host.reached_at : std::nullopt;
  }
  const auto merit = [&](const NamedAddress& choice) {
    const auto neighbours = std::ranges::count_if(cluster.hosts(), [&](const Host& other) {
      return &other != &host && is_neighbour(other, choice.network);
    });
    const bool by_ssh = host.reached_at && host.reached_at->address == choice.network.address;
    return std::tuple(!host.is_thunderbolt(choice.interface), !choice.network.is_self_assigned(),
                      neighbours, by_ssh, choice.interface.starts_with('e'));
  };
  return std::ranges::max_element(choices, {}, merit)->network;
}

}  // namespace boltccl::command::doctor
