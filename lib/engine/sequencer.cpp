#include "engine/sequencer.hpp"

#include "engine/digest.hpp"
#include "platform/fail.hpp"

namespace boltccl::engine {
namespace {

constexpr std::chrono::milliseconds first_stall_notice{100};
constexpr std::chrono::milliseconds stall_notice_interval{500};
constexpr std::chrono::milliseconds time_to_answer{300};

}  // namespace

Sequencer::Sequencer(std::span<const std::unique_ptr<Channel>> channels, int rank,
                     collectives::Planner planner)
    : channels_(channels),
      rank_(rank),
      plans_(std::move(planner), rank, static_cast<int>(channels.size())),
      executor_(channels) {}

void Sequencer::submit(CollectivePart& part) { queue_.push(part); }

bool Sequencer::advance() {
  if (is_past_end()) [[unlikely]] {
    fail_all(ending_->error);
    return true;
  }
  if (!running_) {
    const boltccl_gate_t* gate = queue_.front().request->gate;
    if (gate != nullptr && !is_open(*gate)) return false;
    start_next();
  } else if (suspicion_) [[unlikely]] {
    return false;
  }
  bool moved = false;
  try {
    moved = executor_.advance();
  } catch (const StrayData& stray) {
    explain(stray);
    return false;
  }
  if (!executor_.finished()) return moved;
  running_ = false;
  ++completed_;
  if (std::exchange(surveying_, false)) {
    adopt_survey(queue_.front().call);
  } else {
    queue_.pop().request->finish_part();
  }
  return true;
}

void Sequencer::start_next() {
  const collectives::Call& call = queue_.front().call;
  if (call.uneven && call.pair_bytes.empty() && plans_.planner().needs_pair_bytes(call)) {
    start_survey(call);
  }
  const CollectivePart& part = surveying_ ? survey_ : queue_.front();
  recent_[current() % recent_.size()] = {current(), part.digest};
  executor_.start(part, plans_.plan_for(part.call), current());
  running_ = true;
}

void Sequencer::start_survey(const collectives::Call& call) {
  const std::size_t ranks = channels_.size();
  pair_bytes_.assign(ranks * ranks, 0);
  const auto own = std::span(pair_bytes_).subspan(rank_ * ranks, ranks);
  std::ranges::transform(call.input_blocks, own.begin(), &collectives::Block::bytes);
  if (call.collective == collectives::Collective::gather) own[call.root] = call.bytes;
  survey_ = {.call = {.collective = collectives::Collective::all_gather,
                      .bytes = own.size_bytes(),
                      .in_place = true},
             .input = std::as_bytes(own).data(),
             .output = std::as_writable_bytes(std::span(pair_bytes_)).data()};
  // It goes by the name of the call that it serves.
  survey_.digest = queue_.front().digest;
  surveying_ = true;
}

void Sequencer::adopt_survey(collectives::Call& call) const {
  for (int peer = 0; peer < std::ssize(channels_); ++peer) {
    const std::size_t sent = pair_bytes_[peer * channels_.size() + rank_];
    const bool scatters_here =
        call.collective == collectives::Collective::scatter && peer == call.root;
    std::size_t expected = scatters_here ? call.bytes : 0;
    if (!call.output_blocks.empty()) expected = call.output_blocks[peer].bytes;
    if (sent == expected) continue;
    fail(BOLTCCL_MISMATCH, "ranks disagree in {}_v: rank {} sends {} bytes, but rank {} expects {}",
         name_of(call.collective), peer, sent, rank_, expected);
  }
  call.pair_bytes = pair_bytes_;
}

bool Sequencer::is_waiting_for(int peer) const {
  const Channel& channel = *channels_[peer];
  return running_ && (channel.starved || (executor_.awaits(peer) && !channel.has_data()));
}

std::string Sequencer::describe_current() const {
  return fmt::format("collective {}, {}{}", completed_ + 1, describe_call(queue_.front().digest),
                     is_gated() && !running_ ? ", waiting for its gate" : "");
}

void Sequencer::hear_close(Channel& channel, const Stamp& last, const Error& error) {
  channel.reached = unwrap(last.number + 1);
  channel.last_call = last;
  if (!ending_ || is_later(ending_->last, last.number)) ending_ = {last.number, error};
}

void Sequencer::fail_all(const Error& error) {
  running_ = surveying_ = false;
  suspicion_.reset();
  while (!queue_.empty()) queue_.pop().request->fail_part(error);
}

void Sequencer::check_stall(Clock::time_point now) {
  if (!running_ || is_past_end()) return;
  const Stamp stamp = recent_[current() % recent_.size()];
  for (const auto& channel : channels_) {
    const bool gone_on = channel->reached > completed_ + 1;
    if ((gone_on && channel->backlog().empty() && executor_.awaits(channel->peer())) ||
        (channel->closed && executor_.owes(channel->peer()))) {
      suspect(channel->peer());
    }
  }
  if (suspicion_) {
    const Channel& channel = *channels_[suspicion_->peer];
    if (channel.closed && channel.last_call.number == current() && channel.last_call.digest != 0) {
      disagree(channel.peer(), current(), describe_call(channel.last_call.digest), stamp.digest);
    }
    if (channel.closed || now >= suspicion_->until) {
      disagree(channel.peer(), current(), "something else, and has gone on", stamp.digest);
    }
  }
  if (std::exchange(watched_call_, current()) != current()) {
    next_stall_notice_ = now + first_stall_notice;
  } else if (now >= next_stall_notice_) {
    next_stall_notice_ = now + stall_notice_interval;
    for (const auto& channel : channels_) {
      if (channel->peer() != rank_ && channel->connection().flush()) report_stall(*channel);
    }
  }
}

void Sequencer::hear_stall(Channel& channel, const Stamp& stamp) {
  channel.reached = unwrap(stamp.number);
  const std::optional<std::uint64_t> mine = digest_of_call(stamp.number);
  if (mine && *mine != stamp.digest) {
    disagree(channel.peer(), stamp.number, describe_call(stamp.digest), mine);
  }
}

void Sequencer::check_leftovers() const {
  for (const auto& channel : channels_) {
    const Backlog& backlog = channel->backlog();
    if (backlog.empty() || is_later(backlog.stamp().number, completed())) continue;
    disagree(channel->peer(), backlog.stamp().number, describe_call(backlog.stamp().digest),
             digest_of_call(backlog.stamp().number));
  }
}

std::optional<std::uint64_t> Sequencer::digest_of_call(std::uint32_t number) const {
  const Stamp& stamp = recent_[number % recent_.size()];
  return stamp.number == number ? std::optional(stamp.digest) : std::nullopt;
}

void Sequencer::suspect(int peer) {
  if (suspicion_) return;
  suspicion_ = {peer, Clock::now() + time_to_answer};
  report_stall(*channels_[peer]);
}

void Sequencer::report_stall(const Channel& channel) const {
  const Stamp stamp = recent_[current() % recent_.size()];
  channel.post({.detail = stamp.digest, .subject = stamp.number, .kind = Kind::stalled});
}

void Sequencer::explain(const StrayData& stray) {
  if (is_later(stray.found.number, current())) return suspect(stray.peer);
  disagree(
      stray.peer, stray.found.number, describe_call(stray.found.digest),
      stray.found.number == current() ? stray.expected.digest : digest_of_call(stray.found.number));
}

void Sequencer::disagree(int peer, std::uint32_t number, const std::string& theirs,
                         std::optional<std::uint64_t> mine) const {
  fail(BOLTCCL_MISMATCH,
       "ranks disagree on collective {}: rank {} called {}, but rank {} called {}; all ranks must "
       "make the same calls in the same order",
       number, rank_, mine ? describe_call(*mine) : "something else", peer, theirs);
}

}  // namespace boltccl::engine
