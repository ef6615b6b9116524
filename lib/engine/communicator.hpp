#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/call_log.hpp"
#include "engine/group.hpp"
#include "engine/impasse.hpp"
#include "engine/mailbox.hpp"
#include "engine/sequencer.hpp"

namespace boltccl::engine {

// What one rank tells the others through the control plane.
struct Notice {
  // A lost link is news for the node `first_node` alone, and the failure's message is its ends.
  enum class Purpose : std::uint8_t { failure, closed, exited, inquiry, link_lost, standing };

  // A communicator is known by its first member's node and id.
  control::NodeId first_node = 0;
  CommunicatorId first_id = 0;
  Purpose purpose = Purpose::failure;
  // It comes with a close too, so that no rank learns of the one without the other.
  control::Outcome failure = {};
  std::uint64_t detail = 0;  // the last call before a close; the topic for an inquiry's answer
  Standing standing = {};

  auto fields() { return std::tie(first_node, first_id, purpose, failure, detail, standing); }
};

// One rank's end of a communicator. All but its group is guarded by the node's lock.
class Communicator final : Channel::Owner {
 public:
  Communicator(Group group, control::Plane& control);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator() { detach(); }

  [[nodiscard]] const Group& group() const { return group_; }
  [[nodiscard]] CommunicatorId id() const { return group_.members[group_.rank].id; }

  void submit(CollectivePart& part) { submit_to(sequencer_, part); }
  void submit(SendPart& part) { submit_to(mailbox_, part); }
  void submit(ReceivePart& part) { submit_to(mailbox_, part); }

  [[nodiscard]] int pending_calls() const { return sequencer_.pending() + mailbox_.pending(); }
  [[nodiscard]] bool busy() const { return sequencer_.busy() || mailbox_.busy(); }
  [[nodiscard]] bool is_gated() const { return sequencer_.is_gated(); }
  // Moves its calls on as far as they go just now, and says whether any moved.
  bool advance();
  // Counts the times that they did.
  [[nodiscard]] std::uint64_t moves() const { return moves_; }
  void check_stall(Clock::time_point now);

  // Fails all pending and later calls, on every rank. The first cause stands.
  [[gnu::noinline]] void fail(const Error& error);
  // Tells the peers that this rank has finished, as Kind::closed or Kind::exited. Returns a
  // disagreement that only shows now.
  std::optional<Error> close(Kind farewell);

  // For when some ranks may not have had the communicator open to hear of it.
  void repeat_failure() {
    if (cause_) announce(Notice::Purpose::failure);
  }
  // Fails it for the sake of a shrink.
  void retire();
  std::uint64_t count_shrink() { return ++shrinks_; }
  // It has failed by then, so a shrink learns of an abort from this count.
  std::uint64_t aborts = 0;
  [[nodiscard]] bool has_closed(int rank) const { return channels_[rank]->closed; }

  // Evidence (evidence.cpp).
  [[nodiscard]] bool awaits_this_core() const;
  void charge_wait(Clock::duration wait);
  [[nodiscard]] std::string activity() const;
  [[nodiscard]] std::string describe_wait() const;
  [[nodiscard]] std::string report() const;
  // Asks the other ranks to post their reports under `topic`.
  void inquire(std::uint64_t topic) { announce(Notice::Purpose::inquiry, topic); }

  void hear(control::NodeId sender, const Notice& notice);
  void hear_departure(control::NodeId node, const control::Departure& departure);
  void hear_link_failure(const Connection& connection);

 private:
  bool deliver(Channel& channel, bool first_sight) override;
  [[nodiscard]] bool is_in_collective() const override { return sequencer_.busy(); }

  void submit_to(auto& handler, auto& part) {
    if (failure_) [[unlikely]] {
      failure_reported_ = true;
      return part.request->fail_part(*failure_);
    }
    log_.add(part);
    handler.submit(part);
  }
  void or_fail(auto action);
  void hear_close(Channel& channel, Kind farewell, const Stamp& last_call);
  void fail_here(const Error& error);
  void announce(Notice::Purpose purpose, std::uint64_t detail = 0);
  [[gnu::noinline]] void fail_calls();
  void detach();
  [[nodiscard]] bool is_waiting_for(int peer) const;
  [[nodiscard]] std::string history(std::size_t calls) const;
  [[nodiscard]] Error with_evidence(const Error& cause) const;
  [[nodiscard]] std::vector<std::unique_ptr<Channel>> open_channels();
  [[nodiscard]] std::string name_of(int rank) const;

  Group group_;
  control::Plane& control_;
  std::vector<std::unique_ptr<Channel>> channels_;
  Sequencer sequencer_;
  Mailbox mailbox_;
  CallLog log_;
  std::optional<Error> cause_;
  std::optional<Error> failure_;  // the cause, with this rank's evidence
  bool failure_reported_ = false;
  std::string last_activity_;
  struct Abandonment {
    int rank;
    Clock::time_point heard;
  };
  std::optional<Abandonment> abandonment_;
  std::uint64_t shrinks_ = 0;
  std::uint64_t moves_ = 0;
  bool attached_ = true;
  bool closed_ = false;
  // A message that is read on the way may bring a failure, while a call's memory is still in use.
  bool advancing_ = false;
};

}  // namespace boltccl::engine
