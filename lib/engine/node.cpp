#include "engine/node.hpp"

#include "control/key.hpp"

namespace boltccl::engine {
namespace {

using State = Connection::State;

constexpr std::chrono::milliseconds tend_interval{10};

}  // namespace

Node::Node(std::unique_ptr<Link> loopback)
    : id_(control::random_value<control::NodeId>()),
      loopback_(std::make_shared<Connection>(id_, "self", nullptr, std::move(loopback))),
      connections_{loopback_},
      control_(id_, {.departed = [this](auto node, const auto& why) { hear_departure(node, why); },
                     .notified = [this](auto node, const auto& what) { hear_notice(node, what); }}),
      thread_(platform::start_thread("boltccl-links", [this] { serve(); })) {}

Node::~Node() { shut_down(timeout_); }

bool Node::is_reachable(Seconds wait) {
  if (!baton_.try_lock_until(deadline_after(wait))) return false;
  baton_.unlock();
  return true;
}

void Node::shut_down(Seconds wait, const std::optional<Error>& cause) {
  const std::lock_guard once(shutting_down_);
  if (stopping_.exchange(true)) return;
  bell_.ring();
  // A callback may have called exit().
  thread_.get_id() == std::this_thread::get_id() ? thread_.detach() : thread_.join();
  {
    const std::lock_guard lock(baton_);
    for (Communicator& communicator : communicators_) {
      if (cause) communicator.fail(*cause);
      communicator.close(Kind::exited);
    }
    run_callbacks();
    loopback_->end();
    for (const auto& connection : connections_) connection->leave();
    attend_until([&] { return connections_.empty(); }, deadline_after(wait));
    for (const auto& connection : connections_) connection->end();
  }
  control_.stop();
}

std::shared_ptr<Connection> Node::find_connection(control::NodeId peer,
                                                  std::string_view transport) {
  const std::lock_guard lock(baton_);
  const auto found = std::ranges::find_if(connections_, [&](const auto& connection) {
    return connection->peer() == peer && connection->transport_name() == transport &&
           connection->state() == State::open;
  });
  return found == connections_.end() ? nullptr : *found;
}

void Node::adopt(const std::shared_ptr<Connection>& connection, Seconds timeout) {
  const std::lock_guard lock(baton_);
  connection->limit_silence(timeout);
  if (std::ranges::count(connections_, connection) > 0) return;
  for (const auto& old : connections_) {
    if (old->peer() == connection->peer() &&
        old->transport_name() == connection->transport_name()) {
      give_up(*old);
    }
  }
  connections_.push_back(connection);
}

std::vector<control::NodeId> Node::peers_lost_on(std::string_view transport) {
  const std::lock_guard lock(baton_);
  std::vector<control::NodeId> peers;
  for (const auto& [peer, name] : broken_links_) {
    if (name == transport) peers.push_back(peer);
  }
  return peers;
}

void Node::expect(bool crowded, Seconds timeout) {
  const std::lock_guard lock(baton_);
  if (crowded) manner_ = &Patience::crowded;
  timeout_ = std::max(timeout_, timeout);
}

Communicator& Node::open(Group group) {
  const std::lock_guard lock(baton_);
  Communicator& communicator = communicators_.emplace_back(std::move(group), control_);
  busy_.reserve(communicators_.size());
  return communicator;
}

std::optional<Error> Node::close(Communicator& communicator) {
  const std::lock_guard lock(baton_);
  std::optional<Error> disagreement = communicator.close(Kind::closed);
  // The process may be killed next, and its peers must know by then that it had finished.
  const auto is_delivered = [](const Group::Member& member) {
    return member.connection->state() != State::open || member.connection->flush();
  };
  attend_until([&] { return std::ranges::all_of(communicator.group().members, is_delivered); },
               deadline_after(timeout_));
  attend_until([&] { return finished_.empty() && !calling_back_; }, deadline_after(timeout_));
  std::erase(busy_, &communicator);
  communicators_.remove_if([&](const Communicator& other) { return &other == &communicator; });
  return disagreement;
}

void Node::time_out(Communicator& communicator, Seconds limit) {
  communicator.fail(make_error(BOLTCCL_TIMED_OUT, "rank {} passed its deadline of {:g} s {}",
                               communicator.group().rank, limit.count(), communicator.activity()));
}

void Node::abort(Communicator& communicator, const Error& cause) {
  const std::lock_guard lock(baton_);
  ++communicator.aborts;
  communicator.fail(cause);
  run_callbacks();
}

void Node::attend() {
  attention_due_.store(false, std::memory_order_relaxed);
  ++attendances_;
  const Clock::time_point now = Clock::now();
  const bool tend_all = now - tended_ >= tend_interval;
  if (tend_all) tended_ = now;
  for (const auto& connection : connections_) {
    // First, since a transport may have to look before it touches its device after a long pause.
    const bool tended = tend_all || connection->state() == State::leaving;
    if (tended) connection->tend(now);
    connection->drain();
    connection->flush();
    if (tended && connection->keep_vigil(now)) {
      control_.vouch_for(connection->peer());
    }
    if (connection->state() != State::broken) continue;
    broken_links_.emplace(connection->peer(), connection->transport_name());
    // A link often breaks because its peer has died or stopped. It is to blame only if the peer has
    // outlived it, so that all ranks name the same cause.
    if (!control_.has_accounted_for(connection->peer(), connection->broken_at())) continue;
    announce_loss(*connection);
    give_up(*connection);
  }
  std::erase_if(connections_, [](const auto& each) { return each->state() == State::ended; });
  for (Communicator* communicator : busy_) communicator->check_stall(now);
}

// The other end may have noticed nothing, and would wait out the timeout when it closes.
void Node::announce_loss(const Connection& connection) {
  if (connection.ends().empty()) return;
  const control::Outcome loss{BOLTCCL_LINK_FAILED, connection.ends()};
  control_.announce(
      control::encode(Notice{connection.peer(), 0, Notice::Purpose::link_lost, loss}));
}

void Node::give_up(Connection& connection) {
  if (connection.state() == State::ended) return;
  connection.break_down("the other end has given it up");
  broken_links_.emplace(connection.peer(), connection.transport_name());
  for (Communicator& communicator : communicators_) communicator.hear_link_failure(connection);
  connection.end();
}

void Node::hear_departure(control::NodeId node, const control::Departure& departure) {
  const std::lock_guard lock(baton_);
  for (const auto& connection : connections_) {
    if (connection->peer() != node) continue;
    if (!departure.orderly || !connection->has_heard_goodbye()) connection->forsake();
    // Its farewells may still lie in the link.
    while (connection->drain()) {
    }
    // One that left in good order has finished its half of closing; this half needs only a moment.
    if (connection->is_forsaken()) connection->end();
  }
  impasse_.forget(node);
  std::erase_if(broken_links_, [&](const auto& link) { return link.first == node; });
  for (Communicator& communicator : communicators_) {
    communicator.hear_departure(node, departure);
  }
}

void Node::hear_notice(control::NodeId sender, const control::Bytes& bytes) {
  Notice notice;
  try {
    notice = control::decode<Notice>(bytes);
  } catch (const Error& error) {
    return hear_departure(sender, {error.what()});
  }
  const std::lock_guard lock(baton_);
  if (notice.purpose == Notice::Purpose::standing) {
    impasse_.hear(sender, std::move(notice.standing));
    end_impasse();
  } else if (notice.purpose != Notice::Purpose::link_lost) {
    for (Communicator& communicator : communicators_) communicator.hear(sender, notice);
  } else if (notice.first_node == id_) {
    for (const auto& connection : connections_) {
      if (connection->peer() == sender && connection->ends() == notice.failure.message)
        give_up(*connection);
    }
  }
}

}  // namespace boltccl::engine
