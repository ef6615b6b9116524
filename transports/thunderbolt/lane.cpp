#include "thunderbolt/lane.hpp"

#include <cstring>

#include "thunderbolt/symptom.hpp"

namespace boltccl::thunderbolt {
namespace {

std::string_view status_name(int status) {
  switch (status) {
    case 1: return "wrong length";
    case 4: return "memory protection";
    case 5: return "flushed";
    default: return "device error";
  }
}

[[noreturn, gnu::cold]] void fail_message(const Lane& lane, std::string_view what) {
  fail(BOLTCCL_SYMPTOM_DAMAGE, "on the {} lane, {}. Reseat or replace the cable", lane.name(),
       what);
}

}  // namespace

Lane::Lane(const Device& device, abi::Qp* queue_pair, std::uint32_t index, const LaneShape& shape,
           std::span<std::byte> memory, Keys keys)
    : device_(&device),
      queue_pair_(queue_pair),
      index_(index),
      shape_(shape),
      memory_(memory.data()),
      keys_(keys),
      sends_(shape.sends),
      receives_(shape.receives) {
  std::uint32_t position = 0;
  const auto describe = [&](auto& slot) {
    slot.buffer = {reinterpret_cast<std::uintptr_t>(slot_at(position)),
                   static_cast<std::uint32_t>(shape.slot_bytes), device.memory_key()};
    slot.request.wr_id = index << lane_shift | position++;
    slot.request.sg_list = &slot.buffer;
    slot.request.num_sge = 1;
  };
  for (auto& slot : receives_) {
    free_.push(position);
    describe(slot);
  }
  for (auto& slot : sends_) {
    describe(slot);
    slot.request.opcode = abi::opcode_send;
    slot.request.send_flags = abi::send_signaled;
  }
}

void Lane::stage(Label& label, std::span<const std::byte> payload, bool checked) {
  // The first slots are the likeliest to be in cache.
  if (unfinished() == 0) rewound_at_ = staged_;
  std::byte* slot = slot_at(shape_.receives + send_slot(staged_));
  if (!payload.empty()) std::memcpy(slot + sizeof(Label), payload.data(), payload.size());
  // The copy is summed, as it is aligned and has just been in cache.
  if (checked) label.payload_checksum = checksum({slot + sizeof(Label), payload.size()});
  label.payload_bytes = static_cast<std::uint32_t>(payload.size());
  label.ordinal = staged_++;
  label.seal = seal_of(label, keys_.outgoing);
  std::memcpy(slot, &label, sizeof label);
}

void Lane::post_sends() {
  if (unposted() == 0) return;
  abi::SendWr* list = nullptr;
  for (std::uint32_t count = staged_; count != sends_posted_; --count) {
    abi::SendWr& request = sends_[send_slot(count - 1)].request;
    request.next = std::exchange(list, &request);
  }
  sends_posted_ = staged_;
  device_->post(queue_pair_, list);
}

void Lane::post_receives(std::uint32_t count) {
  if (count == 0) return;
  abi::RecvWr* list = nullptr;
  abi::RecvWr** end = &list;
  for (; count > 0; --count) {
    const std::uint8_t slot = free_.pop();
    posted_.push(slot);
    *end = &receives_[slot].request;
    end = &(*end)->next;
  }
  *end = nullptr;
  device_->post(queue_pair_, list);
}

const Label* Lane::complete(const abi::Wc& completion) {
  if (completion.status != 0) {
    fail_message(*this, fmt::format("a message failed with status {} ({})", completion.status,
                                    status_name(completion.status)));
  }
  if (awaited() > 0 && completion.wr_id == receives_[posted_.front()].request.wr_id) {
    return accept(completion);
  }
  if (sends_finished_ == sends_posted_ ||
      completion.wr_id != sends_[send_slot(sends_finished_)].request.wr_id) {
    fail_message(*this, "the device completed a request out of turn");
  }
  ++sends_finished_;
  return nullptr;
}

const Label* Lane::accept(const abi::Wc& completion) {
  const std::uint8_t slot = posted_.pop();
  const Label* label = label_in(slot);
  if (completion.byte_len != shape_.slot_bytes) {
    fail_message(*this, fmt::format("a message of {} bytes arrived as {}", shape_.slot_bytes,
                                    completion.byte_len));
  }
  if (label->seal != seal_of(*label, keys_.incoming) ||
      label->payload_bytes > shape_.payload_bytes()) {
    fail_message(*this, "a message arrived with a damaged label");
  }
  if (label->ordinal != arrived_) {
    fail_message(*this, fmt::format("a message was lost or repeated: number {} arrived for {}",
                                    label->ordinal, arrived_));
  }
  ++arrived_;
  (label->is_data ? waiting_ : free_).push(slot);
  return label;
}

}  // namespace boltccl::thunderbolt
