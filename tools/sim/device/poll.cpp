// Completions. A receive is a run of frame slots that are filled strictly in order, wherever the
// sender's messages begin and end, so one lost frame or wrong length shifts all that follows.
#include <algorithm>
#include <cstring>

#include "sim/device/queue_pair.hpp"
#include "sim/device/wire.hpp"

namespace boltccl::sim {
namespace {

// Whether the frame before `end` has left or arrived.
bool has_passed(const Endpoint& sender, std::uint64_t end, Nanoseconds FrameTimes::* event) {
  return end <= sender.scheduled.load(std::memory_order_acquire) &&
         sender.times[(end - 1) % ring_frames].*event <= now();
}

}  // namespace

std::size_t QueuePair::poll(const CompletionQueue& queue, std::span<ibv_wc> room) {
  if (state == IBV_QPS_ERR || is_cut()) return 0;
  std::size_t filled = 0;
  if (&queue == &sends_.completions()) {
    while (filled < room.size() && complete_send(room[filled])) ++filled;
  }
  if (&queue == &receives_.completions()) {
    while (filled < room.size() && complete_receive(room[filled])) ++filled;
  }
  return filled;
}

bool QueuePair::complete_send(ibv_wc& completion) {
  if (sends_.empty()) return false;
  const Request& request = sends_.front();
  if (request.end == WorkQueue::never) return false;
  if (request.end != WorkQueue::nothing) {
    if (!is_paired() || !peer_has_room(request.end)) return false;
    if (context_.header.delay) {
      schedule(context_.port, self_, *peer_);
      if (!has_passed(self_, request.end, &FrameTimes::left)) return false;
    }
    reaped_ = request.end;
  }
  completion = completion_for(request, IBV_WC_SEND);
  if (context_.header.check_buffers && request.copied && completion.status == IBV_WC_SUCCESS) {
    check_unchanged(request);
  }
  sends_.pop();
  return true;
}

bool QueuePair::complete_receive(ibv_wc& completion) {
  if (receives_.empty() || !is_paired()) return false;
  const Request& request = receives_.front();
  const std::uint64_t published = peer_->published.load(std::memory_order_acquire);
  if (published == consumed_) return false;
  check_frame_count(request);
  if (published < request.end) return false;
  if (context_.header.delay) {
    schedule(*far_port_, *peer_, self_);
    if (!has_passed(*peer_, request.end, &FrameTimes::arrived)) return false;
  }

  completion = completion_for(request, IBV_WC_RECV);
  if (completion.status == IBV_WC_SUCCESS) deliver(request, completion);
  consumed_ = request.end;
  self_.consumed.store(consumed_, std::memory_order_release);
  if (context_.port.has(FaultKind::idle_expiry)) last_traffic_ = now();
  receives_.pop();
  return true;
}

void QueuePair::deliver(const Request& request, ibv_wc& completion) const {
  completion.byte_len = 0;
  peer_->for_each_piece(consumed_, request.frames, [&](std::size_t offset, auto piece) {
    const std::size_t bytes = std::min(piece.size(), request.bytes - offset);
    std::memcpy(request.data + offset, piece.data(), bytes);
    if (bytes < piece.size()) completion.status = IBV_WC_LOC_LEN_ERR;
    completion.byte_len += bytes;
  });
  for (std::uint32_t index = 0; index < request.frames; ++index) {
    const Frame frame = peer_->frames[(consumed_ + index) % ring_frames];
    const std::uint32_t damage = index * frame_bytes + frame.damage;
    if (frame.damage != 0 && damage <= request.bytes) request.data[damage - 1] ^= std::byte{0x10};
    if (frame.frames_left != request.frames - index) completion.status = IBV_WC_LOC_LEN_ERR;
  }
}

void QueuePair::check_unchanged(const Request& request) const {
  bool changed = false;
  self_.for_each_piece(
      request.end - request.frames, request.frames, [&](std::size_t offset, auto piece) {
        changed = changed || std::memcmp(request.data + offset, piece.data(), piece.size()) != 0;
      });
  if (changed) {
    context_.violate(Rule::buffer_changed, "the buffer of send {} was written while in flight",
                     request.id);
  }
}

// After a fault, or a first mismatch, a further mismatch is not the program's doing.
void QueuePair::check_frame_count(const Request& request) {
  const std::uint32_t sent = peer_->frames[consumed_ % ring_frames].frames_left;
  if (sent == request.frames || misaligned_ || peer_->harmed) return;
  misaligned_ = true;
  context_.violate(Rule::frame_count, "a send of {} frames meets receive {} of {}", sent,
                   request.id, request.frames);
}

ibv_wc QueuePair::completion_for(const Request& request, ibv_wc_opcode opcode) const {
  ibv_wc completion = {};
  completion.wr_id = request.id;
  completion.status = context_.find_region(request.key) ? IBV_WC_SUCCESS : IBV_WC_LOC_PROT_ERR;
  completion.opcode = opcode;
  completion.byte_len = request.bytes;
  completion.qp_num = qp_num;
  return completion;
}

}  // namespace boltccl::sim
