#include "bootstrap/switchboard.hpp"

#include <set>

#include "platform/errand.hpp"

namespace boltccl::bootstrap {

using platform::Address;

Switchboard::Switchboard(const Meeting& meeting, const Roster& roster,
                         const settings::Settings& settings, control::Plane& plane)
    : roster_(roster),
      // Jobs that share the user's key file still cannot answer each other's calls.
      key_(control::sign(meeting.key, control::encode(roster.job()))),
      interfaces_(settings.interfaces),
      coordinator_ip_(meeting.coordinator_ip) {
  Card own = open_reception(meeting, settings);
  for (int peer = 0; peer < roster.size(); ++peer) {
    // A lost cable may have carried the control connection too, which would not show yet.
    const bool doubtful =
        std::ranges::count(roster[roster.rank()].lost_cables, roster[peer].node) > 0;
    own.attached.push_back(!doubtful && plane.is_neighbour(roster[peer].node) ? 1 : 0);
  }
  cards_ = meeting.gather(own);
  join_directly(meeting, plane);
  check_connected();
}

Switchboard::Card Switchboard::open_reception(const Meeting& meeting,
                                              const settings::Settings& settings) {
  Card card;
  const int rank = roster_.rank();
  for (int peer = 0; peer < roster_.size() && card.outlets.empty(); ++peer) {
    if (!roster_.share_loopback(rank, peer)) card.outlets = own_outlets(interfaces_);
  }
  if (rank == roster_.size() - 1) return card;
  bool far_callers = false;
  bool near_callers = false;
  for (int peer = rank + 1; peer < roster_.size(); ++peer) {
    (roster_.share_loopback(rank, peer) ? near_callers : far_callers) = true;
  }
  std::vector<platform::Listener> listeners;
  listeners.emplace_back(far_callers ? Address::any(0) : Address(platform::Ip::loopback(), 0));
  card.port = listeners[0].address().port();
  if (near_callers) listeners.emplace_back(local_address(rank));
  if (far_callers) {
    if (!settings.interfaces.empty()) {
      card.proven = {card.outlets[0].ip};
    } else if (meeting.own_ip) {
      card.proven = {*meeting.own_ip};
    }
  }
  reception_.emplace(std::move(listeners), key_);
  return card;
}

void Switchboard::join_directly(const Meeting& meeting, control::Plane& plane) {
  const int rank = roster_.rank();
  const auto is_new = [&](int peer) {
    return cards_[rank].attached.at(peer) == 0 || cards_[peer].attached.at(rank) == 0;
  };
  // A host that cannot be reached takes seconds to say so, so all are tried at once.
  std::vector<std::optional<platform::Errand<platform::Socket>>> far_calls(rank);
  for (int peer = 0; peer < rank; ++peer) {
    if (is_new(peer) && !roster_.share_loopback(rank, peer))
      far_calls[peer].emplace(dialler(peer, Pairing::Socket::tcp, control::Purpose::control));
  }
  std::vector<platform::Socket> sockets(roster_.size());
  std::vector<std::string> obstacles(rank);
  for (int peer = 0; peer < rank; ++peer) {
    if (!is_new(peer)) continue;
    try {
      auto& far_call = far_calls[peer];
      sockets[peer] =
          far_call ? far_call->take() : call(peer, Pairing::Socket::tcp, control::Purpose::control);
    } catch (const Error& error) {
      obstacles[peer] = fmt::format("{} cannot reach {}: {}", roster_.name_of(rank),
                                    roster_.name_of(peer), error.what());
    }
  }
  obstacles_ = meeting.gather(obstacles);
  for (int peer = 0; peer < roster_.size(); ++peer) {
    if (peer > rank && is_new(peer) && obstacle(rank, peer).empty()) {
      sockets[peer] = answer(peer, control::Purpose::control);
    }
    // Survivors are watched already, and one that has just died must stay dead.
    if (peer != rank && !meeting.of_survivors) plane.watch(roster_[peer].node, roster_.timeout());
    if (sockets[peer]) plane.attach(roster_[peer].node, std::move(sockets[peer]));
  }
}

void Switchboard::check_connected() const {
  collectives::Topology network(roster_.size());
  for (int a = 0; a < roster_.size(); ++a) {
    for (int b = 0; b < a; ++b) {
      if (obstacle(a, b).empty()) network.join(a, b, {});
    }
  }
  const std::vector<int> outside = network.unreachable();
  if (outside.empty()) return;
  fail(BOLTCCL_LINK_FAILED,
       "{}; check firewalls and, on macOS, the Local Network permission, or name a network that "
       "the hosts share in BOLTCCL_INTERFACE",
       obstacle(0, outside[0]));
}

std::function<platform::Socket()> Switchboard::dialler(int peer, Pairing::Socket kind,
                                                       control::Purpose purpose) const {
  const Card& card = cards_[peer];
  std::vector<Address> addresses;
  if (kind == Pairing::Socket::local) {
    addresses = {local_address(peer)};
  } else if (roster_.share_loopback(roster_.rank(), peer)) {
    addresses = {Address(platform::Ip::loopback(), card.port)};
  } else {
    // A rank that reached the coordinator by loopback is on the coordinator's host.
    addresses = routes_to(ips_of(card.outlets),
                          card.proven.empty() ? coordinator_ip_ : card.proven[0], card.port);
  }
  const control::Introduction guest{purpose, roster_.rank(), roster_.size()};
  return [addresses, key = key_, guest] { return dial(addresses, key, guest); };
}

std::vector<Outlet> Switchboard::data_routes_to(int peer) const {
  const int rank = roster_.rank();
  if (roster_.share_loopback(rank, peer)) return {};
  std::vector<std::vector<Outlet>> others;
  std::set<std::string> hosts = {roster_[rank].network, roster_[peer].network};
  for (int other = 0; other < roster_.size(); ++other) {
    if (hosts.insert(roster_[other].network).second) others.push_back(cards_[other].outlets);
  }
  return data_routes(allowed_addresses(interfaces_), cards_[peer].outlets, others);
}

platform::Socket Switchboard::call(int peer, const Outlet& outlet) const {
  return dial({Address(outlet.ip, cards_[peer].port)}, key_,
              {control::Purpose::link, roster_.rank(), roster_.size()});
}

platform::Socket Switchboard::answer(int peer, control::Purpose purpose) {
  return reception_->take(peer, purpose, deadline_after(roster_.timeout()));
}

Address Switchboard::local_address(int rank) const {
  return Address::local(fmt::format("boltccl-{:x}", roster_[rank].nonce));
}

}  // namespace boltccl::bootstrap
