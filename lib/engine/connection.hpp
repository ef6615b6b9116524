#pragma once

#include <boltccl/transport.hpp>

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "control/plane.hpp"
#include "engine/message.hpp"
#include "platform/clock.hpp"

namespace boltccl::engine {

class Channel;

// A link as all communicators share it: it numbers messages, hands each to its channel, and closes
// in good order. None of its calls throws. Once the link has failed, it simply moves nothing.
class Connection {
 public:
  enum class State : std::uint8_t { open, leaving, broken, ended };

  // A peer that sends without pause must not keep a poll from returning.
  static constexpr int messages_per_poll = 256;

  // Without a link it has ended from the start.
  Connection(control::NodeId peer, std::string transport_name,
             std::shared_ptr<Transport> transport = {}, std::unique_ptr<Link> link = {});

  [[nodiscard]] control::NodeId peer() const { return peer_; }
  [[nodiscard]] const std::string& transport_name() const { return transport_name_; }
  [[nodiscard]] const LinkTraits& traits() const { return traits_; }
  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] const std::string& fault() const { return fault_; }
  [[nodiscard]] Clock::time_point broken_at() const { return broken_at_; }
  [[nodiscard]] const std::string& ends() const { return ends_; }
  [[nodiscard]] const boltccl_link_counters_t& counters() const { return counters_; }
  // These equal the other end's when nothing is under way that could move a call on.
  [[nodiscard]] std::uint64_t sent_for_calls() const {
    return counters_.messages_sent + outbox_.size() + counters_.bytes_sent - reminders_posted_;
  }
  [[nodiscard]] std::uint64_t received_for_calls() const {
    return counters_.messages_received + counters_.bytes_received - reminders_received_;
  }
  // Where ranks outnumber cores, each message says which one its sender is on.
  void note_core(std::uint8_t core) { core_ = core; }
  [[nodiscard]] bool shares_core() const { return message_.core == core_; }
  void count_wait(Seconds wait) { counters_.seconds_waited += wait.count(); }

  void attach(CommunicatorId id, Channel& channel) { channels_[id] = &channel; }
  // Later messages for `id` are dropped.
  void detach(CommunicatorId id);

  // As Link::send.
  std::optional<std::size_t> send(Message message, std::span<const std::byte> payload) {
    return state_ == State::open ? transmit(message, payload) : std::nullopt;
  }
  // Sends a message without payload as soon as there is room.
  [[gnu::noinline]] void post(const Message& message);
  bool flush();

  // Hands out what has arrived. Collective data stays where it lies for the executor that awaits
  // it, and the result says whether the message in hand is for `reader`.
  bool poll(const Channel* reader = nullptr) {
    if (!arrived_ && !begin_next()) return false;
    return is_for(reader) || hand_out(reader, false);
  }
  // Hands out one message, and returns whether that is finished.
  bool poll_once() { return (arrived_ || begin_next()) && finish_message(false); }
  // Also copies collective data out of the link, so that nothing waits behind it. True if any
  // message began.
  bool drain() {
    const std::uint64_t before = counters_.messages_received;
    hand_out(nullptr, true);
    return counters_.messages_received != before;
  }

  // The message in hand. It is finished when its payload has been released.
  [[nodiscard]] const Message& message() const { return message_; }
  [[nodiscard]] bool has_data_for(const Channel& reader) const {
    return arrived_ && is_for(&reader);
  }
  [[nodiscard]] std::size_t remaining() const { return remaining_; }
  std::span<const std::byte> view() {
    return guarded([&] { return link_->view(); });
  }
  void release(std::size_t bytes) {
    guarded([&] { link_->release(bytes); });
    count_off(bytes);
  }
  std::size_t read(std::span<std::byte> landing);
  // True once nothing of it is left.
  bool discard();

  int arm();
  // The link breaks if nothing arrives for this long, or for a shorter time given earlier.
  void limit_silence(Seconds timeout);
  // Lets the link look after itself, or takes its closing a step further.
  void tend(Clock::time_point now);
  // Sends a keep-alive if one is due, and breaks the link if it has been silent for too long. True
  // if the peer has been heard since the last time.
  bool keep_vigil(Clock::time_point now);
  // The peer has gone: what has arrived can still be read, but nothing more is sent.
  void forsake();
  [[nodiscard]] bool is_forsaken() const { return forsaken_; }
  [[nodiscard]] bool has_heard_goodbye() const { return heard_goodbye_; }
  void leave();
  [[gnu::noinline]] void break_down(const char* fault);
  void end();

 private:
  template <class Call>
  std::invoke_result_t<Call> guarded(Call call) {
    try {
      return call();
    } catch (const std::exception& error) {
      break_down(error.what());
      return std::invoke_result_t<Call>();
    }
  }

  std::optional<std::size_t> transmit(Message message, std::span<const std::byte> payload) {
    message.sequence = static_cast<std::uint16_t>(counters_.messages_sent);
    message.core = core_;
    const auto taken = guarded([&] { return link_->send(message.header(), payload); });
    if (taken) {
      ++counters_.messages_sent;
      counters_.bytes_sent += *taken;
    }
    return taken;
  }

  [[nodiscard]] bool is_for(const Channel* reader) const {
    return reader != nullptr && channel_ == reader && message_.kind == Kind::collective;
  }
  void count_off(std::size_t bytes) {
    remaining_ -= bytes;
    counters_.bytes_received += bytes;
    passed_over_ = false;
    if (remaining_ == 0) arrived_ = false;
  }
  bool begin_next();
  [[gnu::noinline]] void empty_outbox();
  [[gnu::noinline]] void look_up(CommunicatorId id);
  [[gnu::noinline]] void break_sequence(const Message& message);
  [[gnu::noinline]] bool hand_out(const Channel* reader, bool spill);
  bool finish_message(bool spill);
  bool deliver(bool spill);
  void stop_using_link();

  control::NodeId peer_;
  std::string transport_name_;
  std::shared_ptr<Transport> transport_;
  std::unique_ptr<Link> owned_link_;
  Link* link_;  // the owned one, or one that moves nothing
  LinkTraits traits_;
  State state_;
  bool heard_goodbye_ = false;
  bool forsaken_ = false;
  std::uint8_t core_ = 0;
  std::string fault_;
  Clock::time_point broken_at_;

  std::string ends_;
  boltccl_link_counters_t counters_{};
  std::uint64_t reminders_posted_ = 0;
  std::uint64_t reminders_received_ = 0;

  Seconds timeout_ = Seconds::max();
  boltccl_link_counters_t tended_counters_{};
  Clock::time_point tended_;
  Clock::time_point last_sent_;
  Clock::time_point trimmed_;
  Clock::time_point last_heard_;

  std::vector<Message> outbox_;

  bool arrived_ = false;
  bool announced_ = false;
  bool passed_over_ = false;
  Message message_;
  std::size_t remaining_ = 0;
  Channel* channel_ = nullptr;  // of the latest message
  std::unordered_map<CommunicatorId, Channel*> channels_;
};

}  // namespace boltccl::engine
