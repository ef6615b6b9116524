// Tagged point-to-point messages.
//
// A message starts with an *opening*, which gives its tag and length. As much of it as the
// allowance covers follows at once; the rest waits for a *grant*, which the receiver sends when a
// receive has matched. So an unmatched message takes bounded memory, and holds up no other.
#pragma once

#include <array>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/channel.hpp"
#include "engine/queue.hpp"
#include "engine/request.hpp"

namespace boltccl::engine {

class Mailbox {
 public:
  Mailbox(std::span<const std::unique_ptr<Channel>> channels, int rank)
      : channels_(channels), rank_(rank), lines_(channels.size()) {}

  void submit(SendPart& send);
  void submit(ReceivePart& receive);
  [[gnu::noinline]] bool advance();
  [[nodiscard]] int pending() const { return pending_; }
  [[nodiscard]] bool busy() const { return pending_ > 0; }

  [[nodiscard]] bool is_waiting_for(int peer) const;

  // As Channel::Owner::deliver, for openings, parts and grants.
  bool deliver(Channel& channel, bool first_sight);

  // Fails the calls that still need this peer, which has closed.
  void hear_close(const Channel& channel);
  // Fails a receive from any source that a thread awaits, if no other rank is left to send.
  void check_stall();
  // Fails all pending calls and all later ones, but for receives of what has wholly arrived.
  void end(const Error& error);

 private:
  // A message that is unmatched, or still arriving.
  struct Inbound {
    int source = 0;
    int tag = 0;
    std::uint32_t number = 0;
    std::size_t length = 0;
    std::size_t charge = 0;
    std::size_t arrived = 0;
    ReceivePart* receive = nullptr;
    bool abandoned = false;
    std::vector<std::byte> early = {};  // what arrived before the match
  };
  using InboundList = std::list<Inbound>;

  // The traffic with one peer.
  struct Line {
    Queue<SendPart> opening;    // in order of sending
    Queue<SendPart> ungranted;  // their eager part has gone
    Queue<SendPart> granted;
    Queue<SendPart> leaving;  // wholly taken by the link, which has yet to flush
    InboundList matched;      // in order of matching, and so of arriving
    std::optional<InboundList::iterator> latest;  // to be opened there, until it is settled
    std::uint32_t opened_here = 0;
    std::uint32_t opened_there = 0;
    int receives = 0;
  };

  void listen(Connection& connection) const;
  bool push(Channel& channel, Line& line);
  static bool open(Channel& channel, Line& line, SendPart& send);
  static bool stream(Channel& channel, SendPart& send);
  void hear_grant(Line& line, std::uint32_t number);
  void hear_opening(Channel& channel);
  static InboundList::iterator find(Line& line, std::uint32_t number);
  bool fill(Channel& channel, std::uint32_t number);
  void match(InboundList::iterator inbound, ReceivePart& receive);
  std::vector<std::byte> take_buffer(std::size_t bytes);
  void keep_buffer(std::vector<std::byte> buffer);
  void settle(InboundList::iterator inbound);

  int& interest(int source) {
    return source == BOLTCCL_ANY_SOURCE ? any_source_receives_ : lines_[source].receives;
  }
  void fail_sends(Line& line, const Error& error);
  void fail_receives(const Error& error, auto affected);
  void finish(Request& request, const Error* error = nullptr);
  [[nodiscard]] Error closed_error(int peer) const;

  std::span<const std::unique_ptr<Channel>> channels_;
  int rank_;
  std::vector<Line> lines_;
  Queue<ReceivePart> posted_;
  int any_source_receives_ = 0;
  InboundList unmatched_;  // in order of arrival
  InboundList spare_;
  std::array<std::vector<std::byte>, 8> spare_buffers_;
  std::size_t evictions_ = 0;
  int pending_ = 0;
  bool moved_ = false;
  std::optional<Error> ending_;
};

}  // namespace boltccl::engine
