#include "engine/communicator.hpp"

#include "platform/fail.hpp"

namespace boltccl::engine {

Communicator::Communicator(Group group, control::Plane& control)
    : group_(std::move(group)),
      control_(control),
      channels_(open_channels()),
      sequencer_(channels_, group_.rank, {group_.topology(), group_.algorithms}),
      mailbox_(channels_, group_.rank) {
  for (const auto& channel : channels_) channel->connection().attach(id(), *channel);
  for (const auto& channel : channels_) {
    const bool linked = !group_.pair(group_.rank, channel->peer()).transport.empty();
    if (linked && channel->connection().state() == Connection::State::ended) {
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
  }
}

bool Communicator::advance() {
  bool moved = false;
  or_fail([&] {
    if (sequencer_.busy()) moved = sequencer_.advance();
    if (mailbox_.busy()) moved |= mailbox_.advance();
  });
  if (moved) ++moves_;
  return moved;
}

void Communicator::check_stall(Clock::time_point now) {
  or_fail([&] {
    sequencer_.check_stall(now);
    mailbox_.check_stall();
  });
}

bool Communicator::deliver(Channel& channel, bool first_sight) {
  const Message message = channel.connection().message();
  switch (message.kind) {
    case Kind::opening:
    case Kind::part:
    case Kind::grant: return mailbox_.deliver(channel, first_sight);
    case Kind::stalled:
      or_fail([&] { sequencer_.hear_stall(channel, {message.subject, message.detail}); });
      break;
    case Kind::closed:
    case Kind::exited: hear_close(channel, message.kind, message.subject); break;
    case Kind::abandoned:
      fail_here(make_error(BOLTCCL_ABORTED, "the communicator failed on {}; see the error there",
                           name_of(channel.peer())));
      break;
    default: break;  // a credit, which the channel has taken
  }
  return channel.connection().discard();
}

void Communicator::hear_close(Channel& channel, Kind farewell, std::uint32_t last_call) {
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
                                     name_of(channel.peer()), last_call));
    mailbox_.hear_close(channel);
  }
}

void Communicator::fail(const Error& error) {
  if (failure_) return;
  fail_here(error);
  for (const auto& channel : channels_) {
    if (channel->peer() == group_.rank || channel->closed) continue;
    const Group::Member& member = group_.members[channel->peer()];
    const Notice notice{.communicator = member.id, .failure = control::Outcome::of(error)};
    if (!control_.notify(member.node, control::encode(notice))) {
      channel->post({.kind = Kind::abandoned});
    }
  }
}

void Communicator::fail_here(const Error& error) {
  if (failure_) return;
  failure_ = error;
  detach();
  sequencer_.fail_all(error);
  mailbox_.end(error);
}

std::optional<Error> Communicator::close(Kind farewell) {
  if (busy()) {
    fail(make_error(farewell == Kind::exited ? BOLTCCL_PEER_LOST : BOLTCCL_ABORTED,
                    "{} {} with calls still pending", name_of(group_.rank),
                    farewell == Kind::exited ? "exited" : "destroyed the communicator"));
  }
  if (failure_) return std::nullopt;
  for (const auto& channel : channels_) channel->connection().drain();
  or_fail([&] { sequencer_.check_leftovers(); });
  if (failure_) return failure_->code() == BOLTCCL_MISMATCH ? failure_ : std::nullopt;

  for (const auto& channel : channels_) {
    if (channel->peer() == group_.rank) continue;
    const Group::Member& member = group_.members[channel->peer()];
    if (group_.pair(group_.rank, channel->peer()).transport.empty()) {
      control_.notify(member.node, control::encode(Notice{.communicator = member.id,
                                                          .farewell = farewell,
                                                          .last_call = sequencer_.completed()}));
    } else {
      channel->post({.subject = sequencer_.completed(), .kind = farewell});
    }
  }
  fail_here({BOLTCCL_ABORTED, "the process is exiting"});
  return std::nullopt;
}

void Communicator::hear(control::NodeId sender, const Notice& notice) {
  if (notice.failure.code != BOLTCCL_SUCCESS) {
    return fail_here({notice.failure.code, notice.failure.message});
  }
  for (const auto& channel : channels_) {
    if (group_.members[channel->peer()].node != sender) continue;
    hear_close(*channel, notice.farewell, notice.last_call);
  }
}

void Communicator::hear_departure(control::NodeId node, const std::string& cause) {
  for (const auto& channel : channels_) {
    if (group_.members[channel->peer()].node != node || channel->closed) continue;
    fail(make_error(BOLTCCL_PEER_LOST, "{} {}", name_of(channel->peer()), cause));
  }
}

void Communicator::hear_link_failure(const Connection& connection) {
  for (const auto& channel : channels_) {
    if (&channel->connection() != &connection || channel->closed) continue;
    fail(make_error(BOLTCCL_LINK_FAILED, "the {} link from {} to {} failed: {}",
                    connection.transport_name(), name_of(group_.rank), name_of(channel->peer()),
                    connection.fault()));
  }
}

void Communicator::detach() {
  if (!std::exchange(attached_, false)) return;
  for (const auto& channel : channels_) channel->connection().detach(id());
}

std::string Communicator::name_of(int rank) const {
  return fmt::format("rank {} on {}", rank, group_.members[rank].host);
}

}  // namespace boltccl::engine
