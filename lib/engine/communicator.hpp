#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/group.hpp"
#include "engine/mailbox.hpp"
#include "engine/sequencer.hpp"

namespace boltccl::engine {

// What one rank tells another through the control plane: a failure, or else a close that has no
// link to travel on.
struct Notice {
  CommunicatorId communicator = 0;
  control::Outcome failure = {};
  Kind farewell = Kind::closed;
  std::uint32_t last_call = 0;

  auto fields() { return std::tie(communicator, failure, farewell, last_call); }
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

  [[nodiscard]] bool busy() const { return sequencer_.busy() || mailbox_.busy(); }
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

  void hear(control::NodeId sender, const Notice& notice);
  void hear_departure(control::NodeId node, const std::string& cause);
  void hear_link_failure(const Connection& connection);

 private:
  bool deliver(Channel& channel, bool first_sight) override;
  [[nodiscard]] bool is_in_collective() const override { return sequencer_.busy(); }

  void submit_to(auto& handler, auto& part) {
    if (failure_) [[unlikely]]
      return part.request->fail_part(*failure_);
    handler.submit(part);
  }
  void or_fail(auto action);
  void hear_close(Channel& channel, Kind farewell, std::uint32_t last_call);
  void fail_here(const Error& error);
  void detach();
  [[nodiscard]] std::vector<std::unique_ptr<Channel>> open_channels();
  [[nodiscard]] std::string name_of(int rank) const;

  Group group_;
  control::Plane& control_;
  std::vector<std::unique_ptr<Channel>> channels_;
  Sequencer sequencer_;
  Mailbox mailbox_;
  std::optional<Error> failure_;
  std::uint64_t moves_ = 0;
  bool attached_ = true;
};

}  // namespace boltccl::engine
