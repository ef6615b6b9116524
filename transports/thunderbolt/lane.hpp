#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "thunderbolt/device.hpp"
#include "thunderbolt/slot.hpp"

namespace boltccl::thunderbolt {

struct LaneShape {
  std::size_t slot_bytes = 0;  // whole frames
  std::uint32_t sends = 0;     // a power of two
  std::uint32_t receives = 0;

  static LaneShape small() { return {frame_bytes, 64, 128}; }
  static LaneShape bulk(std::size_t slot_bytes) {
    const auto sends = static_cast<std::uint32_t>((std::size_t{512} << 10) / slot_bytes);
    return {slot_bytes, sends, 3 * sends};
  }

  [[nodiscard]] std::size_t payload_bytes() const { return slot_bytes - sizeof(Label); }
  [[nodiscard]] std::size_t memory_bytes() const { return slot_bytes * (sends + receives); }
  [[nodiscard]] std::size_t slot_frames() const { return slot_bytes / frame_bytes; }
};

// One queue pair whose messages all have one size, since a send and its receive must span the same
// number of frames. It keeps the slots and the counts, and checks every completion.
//
// A send slot is staged, posted, and free again on completion. A receive slot is free, posted, and
// then waiting if it holds data, or at once free again if not.
class Lane {
 public:
  struct Keys {
    std::uint64_t outgoing;
    std::uint64_t incoming;
  };

  Lane(const Device& device, abi::Qp* queue_pair, std::uint32_t index, const LaneShape& shape,
       std::span<std::byte> memory, Keys keys);

  static std::size_t index_of(const abi::Wc& completion) { return completion.wr_id >> lane_shift; }

  [[nodiscard]] const LaneShape& shape() const { return shape_; }
  [[nodiscard]] const char* name() const { return index_ == 0 ? "small" : "bulk"; }

  [[nodiscard]] std::uint32_t sent() const { return staged_; }
  [[nodiscard]] std::uint32_t unposted() const { return staged_ - sends_posted_; }
  [[nodiscard]] std::uint32_t unfinished() const { return staged_ - sends_finished_; }
  [[nodiscard]] std::uint32_t free_sends() const { return shape_.sends - unfinished(); }
  // Receives that the peer is known to have posted, and no message has claimed.
  [[nodiscard]] std::int32_t credits() const { return lead(allowed_, staged_); }
  void allow(std::uint32_t total) { allowed_ = lead(total, allowed_) > 0 ? total : allowed_; }
  // Fills in the label's length, ordinal and seal, and its payload's checksum if `checked`.
  void stage(Label& label, std::span<const std::byte> payload, bool checked);
  void post_sends();

  [[nodiscard]] std::uint32_t receives_posted() const { return arrived_ + posted_.size(); }
  [[nodiscard]] std::uint32_t arrived() const { return arrived_; }
  [[nodiscard]] std::uint32_t awaited() const { return posted_.size(); }
  [[nodiscard]] std::uint32_t free_receives() const { return free_.size(); }
  // Posts that many free slots, in one call.
  void post_receives(std::uint32_t count);

  // Returns the label that arrived, or null for a send's completion.
  const Label* complete(const abi::Wc& completion);
  // The oldest waiting message, or null.
  [[nodiscard]] const Label* front() const {
    return waiting_.size() == 0 ? nullptr : label_in(waiting_.front());
  }
  void pop() { free_.push(waiting_.pop()); }

 private:
  class SlotQueue {
   public:
    [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint8_t>(end_ - begin_); }
    [[nodiscard]] std::uint8_t front() const { return slots_[begin_]; }
    void push(std::uint8_t slot) { slots_[end_++] = slot; }
    std::uint8_t pop() { return slots_[begin_++]; }

   private:
    std::array<std::uint8_t, 256> slots_{};  // more than any lane has
    std::uint8_t begin_ = 0;
    std::uint8_t end_ = 0;
  };

  template <class Request>
  struct Slot {
    Request request;
    abi::Sge buffer;
  };

  static constexpr int lane_shift = 16;

  // Receive slots come first in memory, then send slots. A request's id holds that position.
  [[nodiscard]] std::byte* slot_at(std::size_t position) const {
    return memory_ + position * shape_.slot_bytes;
  }
  [[nodiscard]] const Label* label_in(std::uint8_t slot) const {
    return reinterpret_cast<const Label*>(slot_at(slot));
  }
  [[nodiscard]] std::uint32_t send_slot(std::uint32_t count) const {
    return (count - rewound_at_) & (shape_.sends - 1);
  }
  const Label* accept(const abi::Wc& completion);

  const Device* device_;
  abi::Qp* queue_pair_;
  std::uint32_t index_;
  LaneShape shape_;
  std::byte* memory_;
  Keys keys_;
  std::vector<Slot<abi::SendWr>> sends_;
  std::vector<Slot<abi::RecvWr>> receives_;
  std::uint32_t staged_ = 0;
  std::uint32_t rewound_at_ = 0;
  std::uint32_t sends_posted_ = 0;
  std::uint32_t sends_finished_ = 0;
  std::uint32_t allowed_ = 0;
  std::uint32_t arrived_ = 0;
  SlotQueue free_;
  SlotQueue posted_;
  SlotQueue waiting_;
};

inline std::span<const std::byte> payload_of(const Label& label) {
  return {reinterpret_cast<const std::byte*>(&label + 1), label.payload_bytes};
}

}  // namespace boltccl::thunderbolt
