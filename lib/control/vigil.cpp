// How a Plane tells who is alive, and what to make of a silence.
#include "control/plane.hpp"

namespace boltccl::control {

// A pulse may take a beat for each relay.
Seconds Plane::beat_for(Seconds timeout) {
  constexpr int beats_per_timeout = 10;
  return std::min(longest_beat, timeout / beats_per_timeout);
}

Seconds Plane::beat_interval() const {
  Seconds interval = longest_beat;
  for (const auto& [id, peer] : peers_) interval = std::min(interval, beat_for(peer.timeout));
  return interval;
}

// If this process was itself stopped, its peers may have been too, so their time starts afresh.
void Plane::beat(bool overslept) {
  std::vector<Pulse> pulses = {{self_, ++pulse_}};
  for (auto& [id, peer] : peers_) {
    pulses.push_back({id, peer.pulse, peer.relays});
    if (overslept) peer.alive = Clock::now();
  }
  const Bytes packet = encode(Packet{.body = encode(pulses)});
  for (auto& [id, neighbour] : neighbours_) {
    if (overslept) neighbour.heard = Clock::now();
    if (!neighbour.stream.is_backed_up()) transmit(neighbour, packet);
  }
}

void Plane::hear_pulses(const Bytes& body, NodeId from) {
  for (Pulse& pulse : decode<std::vector<Pulse>>(body)) {
    const auto found = peers_.find(pulse.node);
    if (found == peers_.end()) continue;
    Peer& peer = found->second;
    if (pulse.count > peer.pulse) {
      peer.pulse = pulse.count;
      peer.alive = Clock::now();
      peer.relays = std::move(pulse.relays);
      peer.relays.push_back(from);
    }
    if (pulse.node == from && pulse.count == peer.pulse) peer.relays.clear();
  }
}

// An outage that counts was shorter than the timeout, and so is what follows it, give or take.
void Plane::hear_excuse(NodeId node, Seconds length) {
  const auto found = peers_.find(node);
  if (found == peers_.end() || !(length > Seconds::zero())) return;
  Peer& peer = found->second;
  peer.excused = std::max(peer.excused, deadline_after(std::min(length, 2 * peer.timeout)));
}

void Plane::watch_for_outages() {
  for (auto& [id, neighbour] : neighbours_) {
    const auto found = peers_.find(id);
    if (found == peers_.end()) continue;
    Peer& peer = found->second;
    const auto excused = neighbour.outages.excuse(neighbour.heard, beat_for(peer.timeout));
    if (excused <= peer.excused) continue;
    peer.excused = excused;
    // For those who hear of it only through this node.
    flood({Packet::Kind::excuse, id, encode(Seconds(time_until(excused)))}, true);
  }
}

void Plane::dismiss_the_silent() {
  const Clock::time_point now = Clock::now();
  for (auto next = peers_.begin(); next != peers_.end();) {
    const NodeId id = next->first;
    Peer& peer = next++->second;
    if (now - peer.alive <= peer.timeout / 2) continue;
    // The relay is judged first. If it comes back, its news of this peer takes a few beats.
    if (has_quiet_relay(peer)) hear_excuse(id, beats_until_stale * beat_for(peer.timeout));
    if (now - peer.alive <= peer.timeout || now <= peer.excused) continue;
    const std::string cause = fmt::format(
        "has been silent for {:g} s, the limit of BOLTCCL_TIMEOUT", peer.timeout.count());
    if (is_stranded(id, peer)) {
      record(id, {.cause = cause, .stranded = true});
    } else {
      dismiss(id, cause);
    }
  }
}

// Only a nearer node counts, so that no two can wait for each other.
bool Plane::has_quiet_relay(const Peer& peer) const {
  return std::ranges::any_of(peer.relays, [&](NodeId id) {
    const auto relay = peers_.find(id);
    return relay != peers_.end() && relay->second.relays.size() < peer.relays.size() &&
           Clock::now() - relay->second.alive > relay->second.timeout / 2;
  });
}

// A short job's relays may leave before they have passed on any pulse.
bool Plane::is_stranded(NodeId id, const Peer& peer) const {
  if (peer.pulse == 0) return !neighbours_.contains(id) && !leavers_.empty();
  return std::ranges::any_of(peer.relays, [&](NodeId relay) { return holds(leavers_, relay); });
}

bool Plane::is_sound(NodeId neighbour) const {
  const auto found = neighbours_.find(neighbour);
  const auto peer = peers_.find(neighbour);
  return found != neighbours_.end() && peer != peers_.end() && !found->second.finished &&
         Clock::now() - found->second.heard <
             std::max(beats_until_stale * beat_for(peer->second.timeout), peer->second.timeout / 2);
}

}  // namespace boltccl::control
