#include "control/plane.hpp"

#include <algorithm>

namespace boltccl::control {
namespace {

constexpr Seconds longest_beat{1};
constexpr int beats_per_timeout = 5;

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
  for (auto& [id, neighbour] : neighbours_) transmit(neighbour, {.kind = Kind::goodbye});
  neighbours_.clear();
  routes_.clear();
  changed_.notify_all();
}

void Plane::attach(NodeId neighbour, platform::Socket socket, Seconds timeout) {
  const std::lock_guard lock(mutex_);
  neighbours_.insert_or_assign(
      neighbour, Neighbour{FrameStream(std::move(socket)), timeout, Clock::now(), std::nullopt});
  routes_.erase(neighbour);
  bell_.ring();
}

bool Plane::retain(NodeId node, Seconds timeout) {
  const std::lock_guard lock(mutex_);
  const auto found = neighbours_.find(node);
  if (found == neighbours_.end() || found->second.departure) return false;
  if (timeout < found->second.timeout) {
    found->second.timeout = timeout;
    found->second.heard = Clock::now();
    bell_.ring();
  }
  return true;
}

void Plane::add_route(std::vector<NodeId> path) {
  const std::lock_guard lock(mutex_);
  const NodeId destination = path.back();
  routes_[destination] = std::move(path);
}

bool Plane::notify(NodeId node, Bytes notice) {
  const std::lock_guard lock(mutex_);
  return send(node, {.kind = Kind::notice, .body = std::move(notice)});
}

void Plane::post(NodeId node, std::uint64_t topic, Bytes mail) {
  const std::lock_guard lock(mutex_);
  send(node, {.kind = Kind::mail, .topic = topic, .body = std::move(mail)});
}

Bytes Plane::collect(NodeId sender, std::uint64_t topic, Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  while (true) {
    const auto found = std::ranges::find_if(
        mail_, [&](const Packet& mail) { return mail.origin == sender && mail.topic == topic; });
    if (found != mail_.end()) {
      Bytes body = std::move(found->body);
      mail_.erase(found);
      return body;
    }
    if (!neighbours_.contains(sender) && !routes_.contains(sender)) {
      fail(BOLTCCL_PEER_LOST, "the peer died or fell silent");
    }
    if (Clock::now() >= deadline) fail(BOLTCCL_TIMED_OUT, "the peer did not answer in time");
    changed_.wait_until(lock, deadline);
  }
}

void Plane::discard(std::uint64_t topic) {
  const std::lock_guard lock(mutex_);
  std::erase_if(mail_, [&](const Packet& mail) { return mail.topic == topic; });
}

void Plane::serve() {
  std::vector<pollfd> watched;
  std::vector<Event> events;
  Clock::time_point last_beat = Clock::now();
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    Seconds beat = longest_beat;
    watched.assign(1, bell_.watch());
    for (auto& [id, neighbour] : neighbours_) {
      watched.push_back(neighbour.stream.watch());
      beat = std::min(beat, neighbour.timeout / beats_per_timeout);
    }
    lock.unlock();
    platform::wait_for_any(watched, time_until(deadline_after(beat - (Clock::now() - last_beat))));
    if (watched[0].revents != 0) bell_.silence();
    lock.lock();

    const Clock::time_point now = Clock::now();
    if (now - last_beat >= beat) {
      // If this process was itself stopped, its neighbours may have been too: start afresh.
      const bool overslept = now - last_beat > 3 * beat;
      for (auto& [id, neighbour] : neighbours_) {
        transmit(neighbour, {.kind = Kind::heartbeat});
        if (overslept) neighbour.heard = now;
      }
      last_beat = now;
    }
    for (auto& [id, neighbour] : neighbours_) exchange(id, neighbour, events);

    // Sockets close after the handlers, so that a node given up for silence can learn why.
    lock.unlock();
    for (const Event& event : events) event();
    events.clear();
    lock.lock();
    std::erase_if(neighbours_,
                  [](const auto& entry) { return entry.second.departure.has_value(); });
    changed_.notify_all();
  }
}

void Plane::exchange(NodeId id, Neighbour& neighbour, std::vector<Event>& events) {
  try {
    while (!neighbour.departure) {
      const std::optional<Bytes> frame = neighbour.stream.receive();
      if (!frame) break;
      neighbour.heard = Clock::now();
      handle(decode<Packet>(*frame), neighbour, events);
    }
    if (!neighbour.departure) neighbour.stream.flush();
  } catch (const Error&) {
    neighbour.departure = {"died, or exited without closing its communicator"};
  }
  if (!neighbour.departure && Clock::now() - neighbour.heard > neighbour.timeout) {
    neighbour.departure = {fmt::format("has been silent for {:g} s, the limit of BOLTCCL_TIMEOUT",
                                       neighbour.timeout.count())};
  }
  if (neighbour.departure) record(id, *neighbour.departure, events);
}

void Plane::handle(Packet packet, Neighbour& from, std::vector<Event>& events) {
  if (!packet.onward.empty()) {
    forward(std::move(packet));
  } else if (packet.kind == Kind::goodbye) {
    from.departure = {"has left the job", true};
  } else if (packet.kind == Kind::obituary) {
    // A neighbour's word counts only for a node that this one cannot watch itself.
    if (routes_.contains(packet.topic)) {
      record(packet.topic, {decode<std::string>(packet.body)}, events);
    }
  } else if (packet.kind == Kind::notice) {
    events.emplace_back(
        [this, notice = std::move(packet)] { handlers_.notified(notice.origin, notice.body); });
  } else if (packet.kind == Kind::mail) {
    mail_.push_back(std::move(packet));
  }
}

void Plane::record(NodeId node, const Departure& departure, std::vector<Event>& events) {
  routes_.erase(node);
  events.emplace_back([this, node, departure] { handlers_.departed(node, departure); });
  if (departure.orderly) return;
  for (auto& [id, neighbour] : neighbours_) {
    transmit(neighbour, {.kind = Kind::obituary, .topic = node, .body = encode(departure.cause)});
  }
}

bool Plane::send(NodeId node, Packet packet) {
  packet.origin = self_;
  const auto route = routes_.find(node);
  packet.onward = route == routes_.end() ? std::vector{node} : route->second;
  return forward(std::move(packet));
}

bool Plane::forward(Packet packet) {
  const auto next = neighbours_.find(packet.onward.front());
  if (next == neighbours_.end()) return false;
  packet.onward.erase(packet.onward.begin());
  transmit(next->second, packet);
  return true;
}

void Plane::transmit(Neighbour& neighbour, const Packet& packet) {
  neighbour.stream.queue(encode(packet));
  try {
    if (!neighbour.stream.flush()) bell_.ring();
  } catch (const Error&) {
    bell_.ring();  // the plane's thread meets the same failure, after what is left to read
  }
}

}  // namespace boltccl::control
