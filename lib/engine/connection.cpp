#include "engine/connection.hpp"

#include <fmt/core.h>

#include "engine/channel.hpp"

namespace boltccl::engine {
namespace {

constexpr std::chrono::seconds trim_interval{1};
constexpr Seconds longest_keepalive{1};
constexpr int keepalives_per_timeout = 8;

class NoLink final : public Link {
 public:
  [[nodiscard]] LinkTraits traits() const override { return {}; }
  std::optional<std::size_t> send(const Header& /*header*/,
                                  std::span<const std::byte> /*payload*/) override {
    return std::nullopt;
  }
  bool flush() override { return false; }
  bool next(Envelope& /*envelope*/) override { return false; }
  std::span<const std::byte> view() override { return {}; }
  void release(std::size_t /*bytes*/) override {}
};

Link* no_link() {
  static auto* const link = new NoLink;  // never destroyed: communicators may outlive statics
  return link;
}

}  // namespace

Connection::Connection(control::NodeId peer, std::string transport_name,
                       std::shared_ptr<Transport> transport, std::unique_ptr<Link> link)
    : peer_(peer),
      transport_name_(std::move(transport_name)),
      transport_(std::move(transport)),
      owned_link_(std::move(link)),
      link_(owned_link_ ? owned_link_.get() : no_link()),
      traits_(link_->traits()),
      state_(owned_link_ ? State::open : State::ended),
      ends_(link_->ends()) {
  outbox_.reserve(16);
}

void Connection::detach(CommunicatorId id) {
  channels_.erase(id);
  if (message_.communicator == id) channel_ = nullptr;
}

void Connection::post(const Message& message) {
  if (state_ != State::open) return;
  outbox_.push_back(message);
  if (is_reminder(message.kind)) ++reminders_posted_;
  flush();
}

bool Connection::flush() {
  if (!outbox_.empty()) empty_outbox();
  return guarded([&] { return link_->flush(); }) && outbox_.empty();
}

void Connection::empty_outbox() {
  auto unsent = outbox_.begin();
  while (unsent != outbox_.end() && transmit(*unsent, {})) ++unsent;
  outbox_.erase(outbox_.begin(), unsent);
  guarded([&] { return link_->flush(); });
}

void Connection::look_up(CommunicatorId id) {
  const auto found = channels_.find(id);
  channel_ = found == channels_.end() ? nullptr : found->second;
}

void Connection::break_sequence(const Message& message) {
  break_down(fmt::format("message {} came where {} was due", message.sequence,
                         static_cast<std::uint16_t>(counters_.messages_received))
                 .c_str());
}

bool Connection::begin_next() {
  if (!outbox_.empty()) empty_outbox();
  Envelope envelope;
  if (heard_goodbye_ || !guarded([&] { return link_->next(envelope); })) return false;
  const Message message = Message::from(envelope.header);
  if (message.sequence != static_cast<std::uint16_t>(counters_.messages_received)) {
    break_sequence(message);
    return false;
  }
  ++counters_.messages_received;
  if (channel_ == nullptr || message.communicator != message_.communicator) {
    look_up(message.communicator);
  }
  message_ = message;
  remaining_ = envelope.bytes;
  arrived_ = true;
  announced_ = passed_over_ = false;
  if (channel_ != nullptr) channel_->accept_credit(message);
  return true;
}

bool Connection::hand_out(const Channel* reader, bool spill) {
  for (int count = 0; count < messages_per_poll && (arrived_ || begin_next()); ++count) {
    if (is_for(reader)) return true;
    if (!finish_message(spill)) break;
  }
  return false;
}

bool Connection::finish_message(bool spill) {
  if (!guarded([&] { return deliver(spill); })) return false;
  arrived_ = false;
  return true;
}

// True if the message in hand is finished.
bool Connection::deliver(bool spill) {
  if (is_reminder(message_.kind)) ++reminders_received_;
  if (message_.kind == Kind::goodbye) {
    heard_goodbye_ = true;
    leave();
  }
  if (channel_ == nullptr || message_.kind == Kind::goodbye) return discard();
  if (message_.kind != Kind::collective) {
    return channel_->deliver(!std::exchange(announced_, true));
  }
  if (channel_->ignores_data) return discard();
  // Its executor gets one chance to read it in place, before it holds up anyone else.
  if (!spill && channel_->is_read() && !std::exchange(passed_over_, true)) return false;
  while (remaining_ > 0 && channel_->set_aside(remaining_)) {
  }
  return remaining_ == 0;
}

std::size_t Connection::read(std::span<std::byte> landing) {
  landing = landing.first(std::min(landing.size(), remaining_));
  if (landing.empty()) return 0;
  const std::size_t bytes = guarded([&] { return link_->read(landing); });
  count_off(bytes);
  return bytes;
}

bool Connection::discard() {
  while (remaining_ > 0) {
    const std::size_t bytes = view().size();
    if (bytes == 0) return false;
    release(bytes);
  }
  return true;
}

int Connection::arm() {
  return heard_goodbye_ ? -1 : guarded([&] { return std::optional(link_->arm()); }).value_or(-1);
}

void Connection::limit_silence(Seconds timeout) {
  timeout_ = std::min(timeout_, timeout);
  tended_ = last_heard_ = Clock::now();
}

void Connection::tend(Clock::time_point now) {
  if (state_ == State::leaving && heard_goodbye_ && outbox_.empty()) {
    stop_using_link();
    if (guarded([&] { return owned_link_->close(); })) end();
  } else {
    guarded([&] { link_->tend(now); });
  }
}

bool Connection::keep_vigil(Clock::time_point now) {
  const auto before = std::exchange(tended_counters_, counters_);
  const bool heard = counters_.messages_received != before.messages_received ||
                     counters_.bytes_received != before.bytes_received;
  // If this process was itself stopped, the peer may have been too.
  const bool overslept = now - std::exchange(tended_, now) > timeout_ / 2;
  if (heard || overslept) last_heard_ = now;
  if (counters_.messages_sent != before.messages_sent) last_sent_ = now;
  const Seconds interval = std::min(longest_keepalive, timeout_ / keepalives_per_timeout);
  if (now - last_sent_ > interval && outbox_.empty()) post({.kind = Kind::keepalive});
  const Clock::time_point excused = guarded([&] { return link_->excuse(last_heard_, interval); });
  // A peer that stops just before a keep-alive is due, and wakes just in time, keeps its link.
  if (now - last_heard_ > timeout_ + 2 * interval && now > excused) {
    break_down(fmt::format("nothing has arrived for {:g} s, the limit of BOLTCCL_TIMEOUT",
                           timeout_.count())
                   .c_str());
  }
  if (now - trimmed_ > trim_interval) {
    trimmed_ = now;
    for (const auto& [id, channel] : channels_) channel->trim();
  }
  return heard;
}

void Connection::forsake() {
  forsaken_ = true;
  outbox_.clear();
  if (state_ == State::open) state_ = State::leaving;
  link_->forsake();
}

void Connection::leave() {
  post({.kind = Kind::goodbye});
  if (state_ == State::open) state_ = State::leaving;
}

// The link itself stays until end(), since a fold may still be reading its memory.
void Connection::break_down(const char* fault) {
  if (state_ == State::broken || state_ == State::ended) return;
  state_ = State::broken;
  fault_ = fault;
  broken_at_ = Clock::now();
  stop_using_link();
}

void Connection::end() {
  state_ = State::ended;
  stop_using_link();
  owned_link_.reset();
}

void Connection::stop_using_link() { link_ = no_link(); }

}  // namespace boltccl::engine
