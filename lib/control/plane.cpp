#include "control/plane.hpp"

#include <algorithm>

#include "platform/cancellation.hpp"

namespace boltccl::control {
namespace {

using Kind = Packet::Kind;

constexpr std::size_t floods_remembered = 4096;
// Mail can come after its reader has given up.
constexpr std::size_t most_mail = 4096;
constexpr const char* death = "died, or exited without closing its communicator";
constexpr const char* given_up =
    "gave this rank up, since it was silent for longer than BOLTCCL_TIMEOUT";

}  // namespace

Plane::Plane(NodeId self, Handlers handlers)
    : self_(self),
      handlers_(std::move(handlers)),
      thread_(platform::start_thread("boltccl-control", [this] { serve(); })) {}

void Plane::stop() {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(stopping_, true)) return;
  }
  bell_.ring();
  thread_.join();
  const std::lock_guard lock(mutex_);
  flood({.kind = Kind::goodbye}, false);
  for (auto& [id, neighbour] : neighbours_) neighbour.stream.hang_up();
  neighbours_.clear();
  peers_.clear();
  changed_.notify_all();
}

void Plane::finish_fork(bool in_child) {
  if (in_child) neighbours_.clear();
  mutex_.unlock();
}

void Plane::watch(NodeId node, Seconds timeout) {
  const std::lock_guard lock(mutex_);
  Peer& peer = peers_.try_emplace(node, Peer{timeout, {}}).first->second;
  peer.timeout = std::min(peer.timeout, timeout);
  peer.alive = Clock::now();
  bell_.ring();
}

void Plane::attach(NodeId node, platform::Socket socket) {
  const std::lock_guard lock(mutex_);
  Neighbour fresh{FrameStream(std::move(socket)), Clock::now()};
  if (const auto old = neighbours_.find(node); old != neighbours_.end() && !old->second.finished)
    fresh.former = std::move(old->second.stream);
  neighbours_.insert_or_assign(node, std::move(fresh));
  bell_.ring();
}

void Plane::vouch_for(NodeId node) {
  const std::lock_guard lock(mutex_);
  if (const auto peer = peers_.find(node); peer != peers_.end())
    peer->second.alive = peer->second.vouched = Clock::now();
}

bool Plane::is_neighbour(NodeId node) {
  const std::lock_guard lock(mutex_);
  return is_sound(node);
}

bool Plane::is_present(NodeId node) {
  const std::lock_guard lock(mutex_);
  return peers_.contains(node);
}

bool Plane::has_accounted_for(NodeId node, Clock::time_point since) {
  const std::lock_guard lock(mutex_);
  const auto found = peers_.find(node);
  if (found == peers_.end()) return untold_departures_ == 0;
  Peer& peer = found->second;
  if (peer.called < since || (peer.answered < since && Clock::now() - peer.called > longest_beat)) {
    peer.called = Clock::now();
    flood({.kind = Kind::roll_call, .topic = node, .body = encode(peer.called)}, true);
  }
  // Without a route for the answer, another link that stays alive will do.
  return peer.answered >= since || peer.vouched - since > peer.timeout / 2;
}

void Plane::expel(NodeId node, const std::string& cause) {
  const std::lock_guard lock(mutex_);
  dismiss(node, cause);
  bell_.ring();
}

void Plane::announce(Bytes notice) {
  const std::lock_guard lock(mutex_);
  flood({.kind = Kind::notice, .body = std::move(notice)}, true);
}

void Plane::post(std::vector<NodeId> recipients, std::uint64_t topic, Bytes mail, bool every_way) {
  const std::lock_guard lock(mutex_);
  Packet packet{Kind::mail, topic, std::move(mail), std::move(recipients), self_};
  if (every_way ||
      !std::ranges::all_of(packet.recipients, [&](NodeId id) { return is_sound(id); })) {
    return flood(std::move(packet), every_way);
  }
  for (const NodeId id : packet.recipients) transmit(neighbours_.at(id), encode(packet));
}

std::optional<Bytes> Plane::collect(NodeId sender, std::uint64_t topic,
                                    Clock::time_point deadline) {
  std::optional<Bytes> body;
  platform::await(deadline, [&](Clock::time_point until) {
    std::unique_lock lock(mutex_);
    return changed_.wait_until(lock, until, [&] {
      body = take_mail(sender, topic);
      if (!body && !peers_.contains(sender))
        fail(BOLTCCL_PEER_LOST, "the peer died or fell silent");
      return body.has_value();
    });
  });
  return body;
}

std::optional<Bytes> Plane::collect_any(std::uint64_t topic) {
  const std::lock_guard lock(mutex_);
  return take_mail(std::nullopt, topic);
}

std::optional<Bytes> Plane::take_mail(std::optional<NodeId> sender, std::uint64_t topic) {
  const auto found = std::ranges::find_if(mail_, [&](const Packet& mail) {
    return mail.topic == topic && mail.origin == sender.value_or(mail.origin);
  });
  if (found == mail_.end()) return std::nullopt;
  Bytes body = std::move(found->body);
  mail_.erase(found);
  return body;
}

void Plane::discard(std::uint64_t topic) {
  const std::lock_guard lock(mutex_);
  std::erase_if(mail_, [&](const Packet& mail) { return mail.topic == topic; });
}

void Plane::serve() {
  Clock::time_point last_beat = Clock::now();
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const Seconds interval = beat_interval();
    watched_.assign(1, bell_.watch());
    for (auto& [id, neighbour] : neighbours_) {
      watched_.push_back(neighbour.stream.watch());
      if (neighbour.former) watched_.push_back(neighbour.former->watch());
    }
    lock.unlock();
    platform::wait_for_any(watched_,
                           time_until(deadline_after(interval - (Clock::now() - last_beat))));
    if (watched_[0].revents != 0) bell_.silence();
    lock.lock();

    if (const Clock::time_point now = Clock::now(); now - last_beat >= beat_interval()) {
      beat(now - last_beat > beats_until_stale * interval);
      last_beat = now;
    }
    for (auto& [id, neighbour] : neighbours_) read_from(id, neighbour);
    watch_for_outages();
    dismiss_the_silent();

    // Sockets close after the handlers, so that a dismissed node can still learn why.
    const auto events = std::exchange(events_, {});
    lock.unlock();
    for (const auto& event : events) event();
    lock.lock();
    std::erase_if(neighbours_, [](const auto& entry) { return entry.second.finished; });
    changed_.notify_all();
  }
}

void Plane::read_from(NodeId id, Neighbour& neighbour) {
  const auto read = [&](FrameStream& stream) {
    for (std::optional<Bytes> frame; !neighbour.finished && (frame = stream.receive());) {
      neighbour.heard = Clock::now();
      neighbour.answered = neighbour.answered || &stream == &neighbour.stream;
      handle(decode<Packet>(*frame), id);
    }
    if (!neighbour.finished) stream.flush();
  };
  try {
    if (neighbour.former) read(*neighbour.former);
  } catch (const Error&) {
    neighbour.former.reset();
  }
  try {
    read(neighbour.stream);
  } catch (const Error& error) {
    if (neighbour.former && !neighbour.answered) {  // its start-up failed before it changed over
      neighbour.stream = *std::exchange(neighbour.former, std::nullopt);
      neighbour.outages = platform::OutageWatch(neighbour.stream.socket());
      return;
    }
    // A connection that was quiet while the node was heard of elsewhere is the network's doing.
    const auto peer = peers_.find(id);
    const bool heard_elsewhere =
        peer == peers_.end() ||
        (!is_sound(id) && Clock::now() - peer->second.alive < peer->second.timeout / 4);
    const bool died = error.code() == BOLTCCL_PEER_LOST && !heard_elsewhere;
    neighbour.finished = true;
    if (!died) return;
    record(id, {death});
    flood({.kind = Kind::obituary, .topic = id}, false);
  }
}

void Plane::handle(Packet packet, NodeId from) {
  if (packet.serial != 0) {
    const FloodId id{packet.origin, packet.serial};
    if (packet.origin == self_ || !seen_.insert(id).second) return;
    seen_order_.push_back(id);
    if (seen_order_.size() > floods_remembered) {
      seen_.erase(seen_order_.front());
      seen_order_.pop_front();
    }
    const Bytes encoded = encode(packet);
    for (auto& [next, neighbour] : neighbours_) {
      if (next != from && next != packet.origin && !holds(packet.covered, next))
        transmit(neighbour, encoded);
    }
  }
  switch (packet.kind) {
    case Kind::heartbeat: return hear_pulses(packet.body, from);
    case Kind::excuse: return hear_excuse(packet.topic, decode<Seconds>(packet.body));
    case Kind::dismissal:
      if (packet.topic == self_) return record(packet.origin, {given_up});
      // It may be just coming back, but all must agree on who is left.
      if (peers_.contains(packet.origin)) dismiss(packet.topic, decode<std::string>(packet.body));
      return;
    case Kind::goodbye:
      if (leavers_.size() == BOLTCCL_MAX_RANKS) leavers_.pop_front();
      leavers_.push_back(packet.origin);
      return record(packet.origin, {"has left the job", true});
    case Kind::obituary:
      // What a neighbour sent before it died is still to be read.
      if (!is_sound(packet.topic)) record(packet.topic, {death});
      return;
    case Kind::roll_call:
      if (packet.topic == self_) flood({Kind::present, packet.origin, packet.body}, true);
      return;
    case Kind::present:
      if (packet.topic == self_ && peers_.contains(packet.origin))
        peers_.at(packet.origin).answered = decode<Clock::time_point>(packet.body);
      return;
    case Kind::notice:
      events_.emplace_back(
          [this, notice = std::move(packet)] { handlers_.notified(notice.origin, notice.body); });
      return;
    case Kind::mail:
      if (!holds(packet.recipients, self_)) return;
      if (mail_.size() == most_mail) mail_.pop_front();
      mail_.push_back(std::move(packet));
      return;
  }
}

void Plane::dismiss(NodeId node, const std::string& cause) {
  if (!peers_.contains(node)) return;
  record(node, {cause});
  // It follows the notices that the handler sends.
  events_.emplace_back([this, node, cause] {
    const std::lock_guard lock(mutex_);
    flood({.kind = Kind::dismissal, .topic = node, .body = encode(cause)}, true);
  });
}

void Plane::record(NodeId node, const Departure& departure) {
  if (const auto neighbour = neighbours_.find(node); neighbour != neighbours_.end()) {
    neighbour->second.finished = true;
  }
  if (peers_.erase(node) == 0) return;
  ++untold_departures_;
  events_.emplace_back([this, node, departure] {
    handlers_.departed(node, departure);
    const std::lock_guard lock(mutex_);
    --untold_departures_;
  });
}

void Plane::flood(Packet packet, bool every_way) {
  packet.origin = self_;
  packet.serial = ++serial_;
  for (const auto& [id, neighbour] : neighbours_) {
    if (!every_way && is_sound(id)) packet.covered.push_back(id);
  }
  const Bytes encoded = encode(packet);
  for (auto& [id, neighbour] : neighbours_) transmit(neighbour, encoded);
}

void Plane::transmit(Neighbour& neighbour, const Bytes& packet) {
  try {
    neighbour.stream.queue(packet);
    if (!neighbour.stream.flush()) bell_.ring();
  } catch (const Error&) {
    bell_.ring();  // the plane's thread meets the same failure, after what is left to read
  }
}

}  // namespace boltccl::control
