#include "engine/communicator.hpp"

#include "platform/fail.hpp"

namespace boltccl::engine {
namespace {

// How long the control plane gets to say why a peer has abandoned the communicator.
constexpr std::chrono::milliseconds explanation_grace{500};

}  // namespace

Communicator::Communicator(Group group, control::Plane& control)
    : group_(std::move(group)),
      control_(control),
      channels_(open_channels()),
      sequencer_(channels_, group_.rank, {group_.topology(), group_.algorithms}),
      mailbox_(channels_, group_.rank) {
  for (const auto& channel : channels_) channel->connection().attach(id(), *channel);
  for (const auto& channel : channels_) {
    if (channel->peer() == group_.rank) continue;
    const bool linked = !group_.pair(group_.rank, channel->peer()).transport.empty();
    if (!control_.is_present(group_.members[channel->peer()].node) ||
        (linked && channel->connection().state() == Connection::State::ended)) {
      fail(make_error(BOLTCCL_PEER_LOST, "{} was lost while the communicator was being made",
                      name_of(channel->peer())));
    }
  }
}

std::vector<std::unique_ptr<Channel>> Communicator::open_channels() {
  std::vector<std::unique_ptr<Channel>> channels;
  channels.reserve(group_.members.size());
  for (int peer = 0; peer < group_.size(); ++peer) {
    const Group::Member& member = group_.members[peer];
    channels.push_back(
        std::make_unique<Channel>(static_cast<Owner&>(*this), peer, member.connection, member.id));
  }
  return channels;
}

void Communicator::or_fail(auto action) {
  try {
    action();
  } catch (const Error& error) {
    fail(error);
  } catch (const std::exception& error) {
    fail(make_error(BOLTCCL_SYSTEM_ERROR, "rank {} failed: {}", group_.rank, error.what()));
  } catch (...) {
    fail(
        make_error(BOLTCCL_ABORTED, "a user operation threw an exception on rank {}", group_.rank));
  }
}

bool Communicator::advance() {
  bool moved = false;
  advancing_ = true;
  or_fail([&] {
    if (sequencer_.busy()) moved = sequencer_.advance();
    if (mailbox_.busy()) moved |= mailbox_.advance();
  });
  advancing_ = false;
  if (failure_) [[unlikely]]
    fail_calls();
  if (moved) ++moves_;
  return moved;
}

void Communicator::check_stall(Clock::time_point now) {
  or_fail([&] {
    sequencer_.check_stall(now);
    mailbox_.check_stall();
    if (abandonment_ && now - abandonment_->heard > explanation_grace) {
      boltccl::fail(BOLTCCL_ABORTED, "the communicator failed on {}; see the error there",
                    name_of(abandonment_->rank));
    }
  });
}

bool Communicator::deliver(Channel& channel, bool first_sight) {
  const Message message = channel.connection().message();
  switch (message.kind) {
    case Kind::opening:
    case Kind::part:
    case Kind::grant:
      if (!failure_) return mailbox_.deliver(channel, first_sight);
      break;
    case Kind::stalled:
      or_fail([&] { sequencer_.hear_stall(channel, {message.subject, message.detail}); });
      break;
    case Kind::closed:
    case Kind::exited: hear_close(channel, message.kind, {message.subject, message.detail}); break;
    case Kind::abandoned:
      if (!abandonment_) abandonment_ = {channel.peer(), Clock::now()};
      break;
    default: break;  // a credit, which the channel has taken
  }
  return channel.connection().discard();
}

void Communicator::hear_close(Channel& channel, Kind farewell, const Stamp& last_call) {
  channel.closed = true;
  if (farewell == Kind::exited) {
    const Error error = make_error(BOLTCCL_PEER_LOST, "{} exited without closing its communicator",
                                   name_of(channel.peer()));
    sequencer_.hear_close(channel, last_call, error);
    mailbox_.end(error);
  } else {
    sequencer_.hear_close(channel, last_call,
                          make_error(BOLTCCL_PEER_CLOSED,
                                     "{} closed the communicator after {} collectives, so it will "
                                     "not join this one",
                                     name_of(channel.peer()), last_call.number));
    mailbox_.hear_close(channel);
  }
}

void Communicator::fail(const Error& error) {
  if (failure_) return;
  fail_here(error);
  announce(Notice::Purpose::failure);
}

void Communicator::fail_here(const Error& error) {
  if (failure_) return;
  last_activity_ = activity();
  cause_ = error;
  failure_ = with_evidence(error);
  for (const auto& channel : channels_) {
    // The relays that would carry the cause may have left the job.
    if (!channel->closed && !control_.is_neighbour(channel->connection().peer()))
      channel->post({.kind = Kind::abandoned});
    channel->ignores_data = true;
  }
  failure_reported_ = busy();
  if (!advancing_) fail_calls();
}

void Communicator::fail_calls() {
  sequencer_.fail_all(*failure_);
  mailbox_.end(*failure_);
}

void Communicator::retire() {
  const Error* ending = sequencer_.ending();
  fail(ending != nullptr
           ? *ending
           : make_error(BOLTCCL_ABORTED, "{} is shrinking the communicator", name_of(group_.rank)));
}

void Communicator::announce(Notice::Purpose purpose, std::uint64_t detail) {
  Notice notice{group_.members[0].node, group_.members[0].id, purpose};
  if (cause_) notice.failure = control::Outcome::of(*cause_);
  notice.detail = detail;
  control_.announce(control::encode(notice));
}

std::optional<Error> Communicator::close(Kind farewell) {
  if (std::exchange(closed_, true)) return std::nullopt;
  const bool exited = farewell == Kind::exited;
  if (busy()) {
    fail(make_error(exited ? BOLTCCL_PEER_LOST : BOLTCCL_ABORTED, "{} {} with calls still pending",
                    name_of(group_.rank), exited ? "exited" : "destroyed the communicator"));
  }
  for (const auto& channel : channels_) channel->connection().drain();
  if (!failure_) or_fail([&] { sequencer_.check_leftovers(); });

  // On a link the farewell follows the data. After a failure it must follow the cause instead.
  const Stamp last = sequencer_.last_completed();
  bool all_told = !failure_;
  for (const auto& channel : channels_) {
    if (failure_ || channel->peer() == group_.rank) continue;
    channel->post({.detail = last.digest, .subject = last.number, .kind = farewell});
    all_told = all_told && !group_.pair(group_.rank, channel->peer()).transport.empty();
  }
  if (!all_told) announce(exited ? Notice::Purpose::exited : Notice::Purpose::closed, last.number);
  detach();

  const bool is_news = failure_ && failure_->code() == BOLTCCL_MISMATCH && !failure_reported_;
  if (!failure_) failure_ = Error(BOLTCCL_ABORTED, "the process is exiting");
  return is_news ? failure_ : std::nullopt;
}

void Communicator::hear(control::NodeId sender, const Notice& notice) {
  const auto member = std::ranges::find(group_.members, sender, &Group::Member::node);
  if (notice.first_node != group_.members[0].node || notice.first_id != group_.members[0].id ||
      member == group_.members.end()) {
    return;
  }
  Channel& channel = *channels_[member - group_.members.begin()];
  const bool failed = notice.failure.code != BOLTCCL_SUCCESS;
  if (failed) fail_here({notice.failure.code, notice.failure.message});
  if (notice.purpose == Notice::Purpose::inquiry) {
    control_.post({sender}, notice.detail, control::encode(report()), true);
  } else if (notice.purpose != Notice::Purpose::failure &&
             (failed || group_.pair(group_.rank, channel.peer()).transport.empty())) {
    hear_close(channel, notice.purpose == Notice::Purpose::exited ? Kind::exited : Kind::closed,
               {.number = static_cast<std::uint32_t>(notice.detail)});
  }
}

void Communicator::hear_departure(control::NodeId node, const control::Departure& departure) {
  for (const auto& channel : channels_) {
    if (group_.members[channel->peer()].node != node || channel->closed) continue;
    // With neither a link nor a relay, nothing could bring its farewell.
    if (departure.stranded && group_.pair(group_.rank, channel->peer()).transport.empty()) {
      channel->closed = true;
    } else {
      fail(make_error(BOLTCCL_PEER_LOST, "{} {}", name_of(channel->peer()), departure.cause));
    }
  }
}

void Communicator::hear_link_failure(const Connection& connection) {
  for (const auto& channel : channels_) {
    if (&channel->connection() != &connection || channel->closed) continue;
    // Both ends may find it out at once, each in its own way, and must agree on the first line.
    const int peer = channel->peer();
    const std::string& ends = connection.ends();
    fail(make_error(BOLTCCL_LINK_FAILED,
                    "the {} link between {} and {} failed{}\n  rank {} found: {}",
                    connection.transport_name(), name_of(std::min(group_.rank, peer)),
                    name_of(std::max(group_.rank, peer)), ends.empty() ? "" : ": " + ends,
                    group_.rank, connection.fault()));
  }
}

void Communicator::detach() {
  if (!std::exchange(attached_, false)) return;
  for (const auto& channel : channels_) channel->connection().detach(id());
}

std::string Communicator::name_of(int rank) const {
  return name_rank(rank, group_.members[rank].host);
}

}  // namespace boltccl::engine
