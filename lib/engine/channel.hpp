#pragma once

#include <memory>
#include <optional>
#include <span>

#include "engine/allowance.hpp"
#include "engine/backlog.hpp"
#include "engine/connection.hpp"

namespace boltccl::engine {

// Thrown when a peer's data belongs to another call than the one that reads it.
struct StrayData {
  int peer;
  Stamp found;
  Stamp expected;
};

// One communicator's traffic with one peer. Collective data is a flow-controlled stream of bytes,
// which the executor reads here; all other messages go to the owner.
class Channel {
 public:
  class Owner {
   public:
    // Deals with the connection's message in hand, and returns true when it is finished.
    virtual bool deliver(Channel& channel, bool first_sight) = 0;
    [[nodiscard]] virtual bool is_in_collective() const = 0;

   protected:
    ~Owner() = default;
  };

  Channel(Owner& owner, int peer, std::shared_ptr<Connection> connection, CommunicatorId remote_id);

  [[nodiscard]] int peer() const { return peer_; }
  [[nodiscard]] Connection& connection() const { return *connection_; }
  [[nodiscard]] Allowance& tagged() { return tagged_; }

  void post(Message message) const {
    message.communicator = remote_id_;
    connection_->post(message);
  }

  // Each returns how much of `data` went.
  std::size_t send_collective(const Stamp& stamp, std::span<const std::byte> data);
  std::optional<std::size_t> send_tagged(Message message, std::span<const std::byte> data);
  void use_tagged(std::size_t bytes) { use(tagged_, bytes, Kind::tagged_credit); }

  // The next collective data where it lies: at least `least` bytes, or none.
  std::span<const std::byte> peek(const Stamp& stamp, std::size_t least) {
    if (backlog_.empty()) [[likely]] {
      if (!has_data_on_link(stamp)) return {};
      const std::span<const std::byte> data = connection_->view();
      if (data.size() >= least) return data;
    }
    return peek_backlog(stamp, least);
  }
  void consume(const Stamp& stamp, std::size_t bytes) {
    if (backlog_.empty()) [[likely]] {
      connection_->release(bytes);
    } else {
      backlog_.drop(bytes);
    }
    use_collective(stamp, bytes);
  }
  // Moves it to `landing` instead, and returns how much there was.
  std::size_t read(const Stamp& stamp, std::span<std::byte> landing);

  [[nodiscard]] bool has_data() const {
    return !backlog_.empty() || connection_->has_data_for(*this);
  }
  void trim() { backlog_.trim(); }
  [[nodiscard]] const Backlog& backlog() const { return backlog_; }

  // For the connection.
  void accept_credit(const Message& message) {
    if (message.kind <= Kind::collective_credit) {
      collective_.accept(message.credit);
    } else if (message.kind <= Kind::tagged_credit) {
      tagged_.accept(message.credit);
    }
  }
  bool deliver(bool first_sight) { return owner_.deliver(*this, first_sight); }
  [[nodiscard]] bool is_read() const { return owner_.is_in_collective(); }
  // Copies up to `most` bytes of the message in hand to the backlog. False if none were ready.
  bool set_aside(std::size_t most);

  // The last collective data that it offered found no room.
  bool starved = false;
  // The communicator has failed.
  bool ignores_data = false;
  // The peer has closed its end of the communicator.
  bool closed = false;
  // What it had called last by then. The digest is 0 if the news came by the control plane.
  Stamp last_call;
  // It has sent all that it will for the collectives before this one.
  std::int64_t reached = 0;

 private:
  // A call's first message also pays for its header in the backlog.
  static constexpr std::size_t call_charge = sizeof(Backlog::Run);

  bool has_data_on_link(const Stamp& expected) {
    if (!connection_->poll(this)) return false;
    expect(stamp_in_hand(), expected);
    return true;
  }
  [[nodiscard]] Stamp stamp_in_hand() const {
    return {connection_->message().subject, connection_->message().detail};
  }
  void expect(const Stamp& found, const Stamp& expected) const {
    if (found != expected) [[unlikely]]
      throw StrayData{peer_, found, expected};
  }
  [[gnu::noinline]] std::span<const std::byte> peek_backlog(const Stamp& stamp, std::size_t least);

  void use_collective(const Stamp& stamp, std::size_t bytes) {
    if (std::exchange(last_call_read_, stamp.number) != stamp.number) bytes += call_charge;
    use(collective_, bytes, Kind::collective_credit);
  }
  void use(Allowance& allowance, std::size_t bytes, Kind lone_credit) const {
    allowance.use(bytes);
    if (!allowance.overdue()) return;
    allowance.mark_reported();
    post({.credit = allowance.credit(), .kind = lone_credit});
  }
  std::optional<std::size_t> send(Allowance& allowance, Message message,
                                  std::span<const std::byte> data);

  Owner& owner_;
  int peer_;
  std::shared_ptr<Connection> connection_;
  CommunicatorId remote_id_;
  Allowance collective_;
  Allowance tagged_;
  std::uint32_t last_call_sent_ = 0;
  std::uint32_t last_call_read_ = 0;
  Backlog backlog_;
};

}  // namespace boltccl::engine
