// A send is copied into the endpoint's shared payload when it is posted, and from there into the
// receive's buffer when the other end polls. So no thread stands in for the hardware.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "sim/device/device.hpp"

namespace boltccl::sim {

// Requests in the order of posting, within a budget of frames.
class WorkQueue {
 public:
  // What a send waits for, if not for a frame of its own to leave.
  static constexpr std::uint64_t nothing = 0;
  static constexpr std::uint64_t never = std::numeric_limits<std::uint64_t>::max();

  struct Request {
    std::uint64_t id;
    std::byte* data;
    std::uint32_t bytes;
    std::uint32_t frames;
    std::uint32_t key;
    bool copied;        // the endpoint holds all of this send
    std::uint64_t end;  // the number of the frame that follows its last one
  };

  WorkQueue(ibv_cq* completions, std::uint32_t depth);

  [[nodiscard]] CompletionQueue& completions() const { return completions_; }
  [[nodiscard]] std::uint32_t depth() const { return depth_; }
  [[nodiscard]] std::uint32_t frames() const { return frames_; }
  [[nodiscard]] bool empty() const { return head_ == tail_; }
  [[nodiscard]] const Request& front() const { return ring_[head_ & (ring_.size() - 1)]; }
  [[nodiscard]] bool uses(const Region& region) const;

  void push(const Request& request) {
    ring_[tail_++ & (ring_.size() - 1)] = request;
    frames_ += request.frames;
    ++completions_.outstanding;
  }
  void pop() {
    frames_ -= front().frames;
    --completions_.outstanding;
    ++head_;
  }

 private:
  CompletionQueue& completions_;
  std::uint32_t depth_;
  std::uint32_t frames_ = 0;
  std::vector<Request> ring_;  // its size is a power of two
  std::uint64_t head_ = 0;
  std::uint64_t tail_ = 0;
};

// Every method is called within a Turn.
class QueuePair : public ibv_qp {
 public:
  // Returns null, and sets errno, if it is refused.
  static QueuePair* create(Domain& domain, ibv_qp_init_attr& wanted);
  QueuePair(const QueuePair&) = delete;
  QueuePair& operator=(const QueuePair&) = delete;
  ~QueuePair();

  int modify(const ibv_qp_attr& change, int mask);
  [[nodiscard]] ibv_qp_attr attributes() const;

  int post(ibv_send_wr* list, ibv_send_wr** refused);
  int post(ibv_recv_wr* list, ibv_recv_wr** refused);
  // Returns how many of `room` it filled.
  std::size_t poll(const CompletionQueue& queue, std::span<ibv_wc> room);

  [[nodiscard]] bool has_work() const { return !sends_.empty() || !receives_.empty(); }
  [[nodiscard]] bool uses(const Region& region) const {
    return sends_.uses(region) || receives_.uses(region);
  }
  // Its cable was cut, or the process at the other end has died.
  [[nodiscard]] bool is_lost() const;
  // It has carried a message each way, and no fault has hit it.
  [[nodiscard]] bool is_proven() const;

 private:
  using Request = WorkQueue::Request;

  // What the faults do to one message.
  struct Fate {
    bool vanishes = false;
    bool stalls = false;
    bool loses_frame = false;
    bool is_corrupted = false;
    bool is_repeated = false;
  };

  QueuePair(Domain& domain, const ibv_qp_init_attr& granted, Slot slot, Endpoint& endpoint);

  int connect(const ibv_qp_attr& change);
  [[nodiscard]] bool is_cut() const {
    return far_port_ != nullptr &&
           context_.port.cuts.load(std::memory_order_relaxed) != cuts_when_connected_;
  }
  [[nodiscard]] bool is_paired() const { return peer_ != nullptr && peer_->connected_to == qp_num; }
  // Whether the other end has posted receives for all frames before `end`.
  bool peer_has_room(std::uint64_t end) {
    if (end > peer_offered_) peer_offered_ = peer_->offered.load(std::memory_order_acquire);
    return end <= peer_offered_;
  }

  template <class WorkRequest>
  int post_list(WorkRequest* list, WorkRequest** refused);
  template <class WorkRequest>
  int admit(const WorkRequest& work, const WorkQueue& queue, Request& request) const;
  int post_one(const ibv_send_wr& work, Nanoseconds time);
  int post_one(const ibv_recv_wr& work, Nanoseconds time);
  void crash_if_unplugged() const;
  void count_down_faults();
  Fate fate_of(const Request& request);
  void transmit(Request& request, const Fate& fate, Nanoseconds time);
  void recycle_blocks();
  std::uint16_t take_block();

  bool complete_send(ibv_wc& completion);
  bool complete_receive(ibv_wc& completion);
  void deliver(const Request& request, ibv_wc& completion) const;
  void check_unchanged(const Request& request) const;
  void check_frame_count(const Request& request);
  [[nodiscard]] ibv_wc completion_for(const Request& request, ibv_wc_opcode opcode) const;

  Context& context_;
  Slot slot_;
  Endpoint& self_;
  WorkQueue sends_;
  WorkQueue receives_;
  ibv_qp_attr attributes_ = {};
  std::uint32_t last_usable_key_ = std::numeric_limits<std::uint32_t>::max();
  bool failed_to_connect_ = false;

  Port* far_port_ = nullptr;  // set from RTR on
  Endpoint* peer_ = nullptr;  // null if the other end was not found
  std::uint32_t cuts_when_connected_ = 0;

  // Copies of shared counts, whose cache lines the other end keeps taking.
  std::uint64_t peer_offered_ = 0;
  std::uint64_t published_ = 0;
  std::uint64_t offered_ = 0;
  std::uint64_t consumed_ = 0;

  std::uint64_t reaped_ = 0;    // frames of sends whose completions were polled
  std::uint64_t recycled_ = 0;  // frames whose blocks are free again
  std::vector<std::uint16_t> free_blocks_;
  std::uint16_t blocks_used_ = 0;

  std::uint64_t longest_deliverable_ = std::numeric_limits<std::uint64_t>::max();
  bool stalled_ = false;
  bool misaligned_ = false;  // the frame count rule was broken, and reported
  Nanoseconds last_traffic_ = 0;
};

}  // namespace boltccl::sim
