// What a Communicator can tell about itself: who it is waiting for, and what it did last.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "engine/communicator.hpp"

namespace boltccl::engine {

bool Communicator::is_waiting_for(int peer) const {
  return sequencer_.is_waiting_for(peer) || mailbox_.is_waiting_for(peer);
}

bool Communicator::awaits_this_core() const {
  return std::ranges::any_of(channels_, [&](const auto& channel) {
    return channel->connection().shares_core() && is_waiting_for(channel->peer());
  });
}

void Communicator::charge_wait(Clock::duration wait) {
  for (const auto& channel : channels_) {
    if (is_waiting_for(channel->peer())) channel->connection().count_wait(wait);
  }
}

std::string Communicator::activity() const {
  if (!busy()) return fmt::format("in no call, after {} collectives", sequencer_.completed());
  std::vector<int> awaited;
  for (int peer = 0; peer < group_.size(); ++peer) {
    if (is_waiting_for(peer)) awaited.push_back(peer);
  }
  std::string text =
      "in " + (sequencer_.busy() ? sequencer_.describe_current() : "a send or receive");
  if (awaited.empty()) return text;
  return fmt::format("{}, waiting for rank{} {}", text, awaited.size() > 1 ? "s" : "",
                     fmt::join(awaited, ", "));
}

std::string Communicator::describe_wait() const {
  return fmt::format("{} is in {} on its communicator {}", name_of(group_.rank),
                     sequencer_.busy() ? sequencer_.describe_current() + "," : log_.describe(1),
                     id());
}

std::string Communicator::history(std::size_t calls) const {
  std::string text = "\n  last calls: " + log_.describe(calls);
  for (const auto& channel : channels_) {
    if (channel->peer() == group_.rank) continue;
    const Connection& connection = channel->connection();
    const boltccl_link_counters_t& counted = connection.counters();
    text += fmt::format(
        "\n  rank {} by {}: sent {} bytes in {} messages, received {} in {}, waited {:.3f} s",
        channel->peer(), connection.transport_name(), counted.bytes_sent, counted.messages_sent,
        counted.bytes_received, counted.messages_received, counted.seconds_waited);
  }
  return text;
}

std::string Communicator::report() const {
  const std::string state =
      cause_ ? fmt::format("has failed: {}\n  it was {}", cause_->what(), last_activity_)
             : "is " + activity();
  return fmt::format("{} {}{}\n", name_of(group_.rank), state, history(CallLog::capacity));
}

// The first line is the same on all ranks.
Error Communicator::with_evidence(const Error& cause) const {
  constexpr std::size_t calls_shown = 4;
  return {cause.code(), fmt::format("{}\n  rank {} was {}{}", cause.what(), group_.rank, activity(),
                                    history(calls_shown))};
}

}  // namespace boltccl::engine
