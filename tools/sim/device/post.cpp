// Posting: the rules for a request, the faults that hit a send, and its copy to shared memory.
#include <algorithm>
#include <csignal>
#include <cstring>
#include <type_traits>

#include "sim/device/queue_pair.hpp"
#include "sim/device/wire.hpp"

namespace boltccl::sim {
namespace {

constexpr int spoiled_byte = 0xa5;

}  // namespace

int QueuePair::post(ibv_send_wr* list, ibv_send_wr** refused) { return post_list(list, refused); }
int QueuePair::post(ibv_recv_wr* list, ibv_recv_wr** refused) { return post_list(list, refused); }

template <class WorkRequest>
int QueuePair::post_list(WorkRequest* list, WorkRequest** refused) {
  const Header& header = context_.header;
  const Nanoseconds time = header.delay || header.post_cost > 0 ? now() + header.post_cost : 0;
  self_.post_calls.add(1);
  crash_if_unplugged();

  int error = 0;
  for (WorkRequest* work = list; work && error == 0; work = work->next) {
    error = post_one(*work, time);
    if (error != 0 && error != darwin::no_memory) *refused = work;
  }
  constexpr bool is_send = std::is_same_v<WorkRequest, ibv_send_wr>;
  if constexpr (!is_send) self_.offered.store(offered_, std::memory_order_release);
  if (header.delay && is_paired()) {
    if constexpr (is_send) {
      schedule(context_.port, self_, *peer_);
    } else {
      schedule(*far_port_, *peer_, self_);
    }
  }
  if (header.post_cost > 0) wait_until(header, time);
  return -error;
}

template <class WorkRequest>
int QueuePair::admit(const WorkRequest& work, const WorkQueue& queue, Request& request) const {
  constexpr bool is_send = std::is_same_v<WorkRequest, ibv_send_wr>;
  const char* kind = is_send ? "send" : "receive";
  if (work.num_sge != 1) {
    context_.violate(Rule::sge_count, "a {} has {} scatter/gather entries, not 1", kind,
                     work.num_sge);
    return darwin::invalid;
  }
  const ibv_sge& buffer = *work.sg_list;
  if (buffer.length == 0) {
    context_.violate(Rule::empty_message, "a {} of no bytes never completes", kind);
    return darwin::invalid;
  }
  const Region* region = context_.find_region(buffer.lkey);
  if (!region || region->pd != pd || buffer.lkey > last_usable_key_) return darwin::bad_address;
  const std::uint64_t offset = buffer.addr - reinterpret_cast<std::uintptr_t>(region->addr);
  if (offset > region->length || buffer.length > region->length - offset ||
      !(is_send || region->writable)) {
    return darwin::bad_address;
  }
  const std::uint32_t frames = (buffer.length - 1) / frame_bytes + 1;
  if (queue.frames() + frames > queue.depth()) {
    context_.violate(Rule::queue_overflow, "a {} of {} frames joins {} in a queue that holds {}",
                     kind, frames, queue.frames(), queue.depth());
    return darwin::no_memory;
  }
  if (const CompletionQueue& completions = queue.completions();
      completions.outstanding >= completions.cqe &&
      context_.violate(Rule::cq_overflow, "a {} joins {} requests that fill their completion queue",
                       kind, completions.outstanding)) {
    return darwin::no_memory;
  }
  request = {.id = work.wr_id,
             .data = static_cast<std::byte*>(region->addr) + offset,
             .bytes = buffer.length,
             .frames = frames,
             .key = buffer.lkey,
             .copied = false,
             .end = WorkQueue::nothing};
  return 0;
}

int QueuePair::post_one(const ibv_recv_wr& work, Nanoseconds time) {
  if (state == IBV_QPS_ERR) return darwin::invalid;
  if (state != IBV_QPS_RTS &&
      (context_.violate(Rule::early_receive, "a receive is posted before RTS") ||
       state == IBV_QPS_RESET)) {
    return darwin::invalid;
  }
  Request request;
  if (const int error = admit(work, receives_, request)) return error;
  // Hardware may write here at any moment from now on, so nobody may rely on what it held.
  if (context_.header.check_buffers && context_.is_strict()) {
    std::memset(request.data, spoiled_byte, request.bytes);
  }
  request.end = offered_ + request.frames;
  if (context_.header.delay) {
    for (std::uint64_t frame = offered_; frame < request.end; ++frame) {
      self_.offered_at[frame % ring_frames] = time;
    }
  }
  offered_ = request.end;
  receives_.push(request);
  return 0;
}

int QueuePair::post_one(const ibv_send_wr& work, Nanoseconds time) {
  if (state != IBV_QPS_RTS) return darwin::invalid;
  if (work.opcode != IBV_WR_SEND || (work.send_flags & IBV_SEND_INLINE)) {
    context_.violate(Rule::opcode, "opcode {} with flags {:#x} is not a plain SEND",
                     static_cast<int>(work.opcode), work.send_flags);
    return darwin::invalid;
  }
  Request request;
  if (const int error = admit(work, sends_, request)) return error;
  count_down_faults();

  const bool would_vanish =
      !is_paired() && !is_cut() &&
      context_.violate(Rule::peer_not_ready,
                       "a send would vanish, since queue pair {} is not connected to this one",
                       attributes_.dest_qp_num);
  if (would_vanish) {
    request.end = WorkQueue::nothing;
  } else if (!peer_ || is_cut()) {
    request.end = WorkQueue::never;
  } else {
    const Fate fate = fate_of(request);
    transmit(request, fate, time);
    if (fate.is_repeated) transmit(request, fate, time);
  }
  sends_.push(request);
  self_.messages.add(1);
  self_.message_frames.add(request.frames);
  self_.message_bytes.add(request.bytes);
  return 0;
}

void QueuePair::crash_if_unplugged() const {
  if (is_cut() && (context_.state.cable_faults(context_.port) & bit(FaultKind::crash_in_post))) {
    std::raise(SIGSEGV);
  }
}

void QueuePair::count_down_faults() {
  Port& port = context_.port;
  const std::uint32_t pending = port.pending;
  if (pending == 0) return;
  for (std::size_t index = 0; index < port.switches.size(); ++index) {
    const auto kind = static_cast<FaultKind>(index);
    if ((pending & bit(kind)) && port.switch_of(kind).messages_before.fetch_sub(1) == 0) {
      context_.state.activate(port, kind);
    }
  }
  crash_if_unplugged();
}

QueuePair::Fate QueuePair::fate_of(const Request& request) {
  Port& port = context_.port;
  const auto value_of = [&](FaultKind kind) { return port.switch_of(kind).value.load(); };
  Fate fate;
  if (!peer_has_room(published_ + request.frames)) {
    self_.sends_without_receive.add(1);
    if (port.strikes(FaultKind::kill_without_receive)) longest_deliverable_ = 0;
    fate.vanishes = port.strikes(FaultKind::drop_without_receive);
  }
  if (port.has(FaultKind::idle_expiry)) {
    const Nanoseconds idle_since =
        std::max(last_traffic_, port.switch_of(FaultKind::idle_expiry).since.load());
    last_traffic_ = now();
    if (static_cast<double>(last_traffic_ - idle_since) > value_of(FaultKind::idle_expiry) * 1e9 &&
        port.strikes(FaultKind::idle_expiry)) {
      longest_deliverable_ = 0;
    }
  }
  if (request.frames > 1) {
    stalled_ = stalled_ || context_.header.profile == Profile::macos26_2 ||
               (request.frames > value_of(FaultKind::stall) && port.strikes(FaultKind::stall));
  }
  fate.stalls = stalled_;
  fate.vanishes =
      fate.vanishes || request.bytes > longest_deliverable_ || port.strikes(FaultKind::one_way);
  if (!fate.stalls && !fate.vanishes) {
    fate.loses_frame = port.strikes(FaultKind::lose_frame);
    fate.is_corrupted = port.strikes(FaultKind::corrupt_frame);
    // The copy is not in the send queue, so it must leave room in the ring for all that is.
    const std::uint64_t held = published_ - std::min(reaped_, peer_->consumed.load());
    fate.is_repeated = held + 2 * std::uint64_t{request.frames} <= ring_frames / 8 &&
                       port.strikes(FaultKind::repeat);
    if (!fate.loses_frame && !fate.is_corrupted && !fate.is_repeated) return fate;
  }
  self_.harmed = true;
  self_.messages_harmed.add(1);
  return fate;
}

void QueuePair::transmit(Request& request, const Fate& fate, Nanoseconds time) {
  const std::uint32_t first = fate.loses_frame ? 1 : 0;
  if (fate.stalls) request.end = WorkQueue::never;
  if (fate.stalls || fate.vanishes || first == request.frames) return;

  if (free_blocks_.size() < request.frames) recycle_blocks();

  std::uint64_t damaged = std::numeric_limits<std::uint64_t>::max();
  if (fate.is_corrupted) {
    const double offset = context_.port.switch_of(FaultKind::corrupt_frame).value;
    damaged = static_cast<std::uint64_t>(offset) % request.bytes;
  }
  if (context_.header.delay) self_.times[published_ % ring_frames].posted = time;
  const std::uint64_t start = published_;
  for (std::uint32_t index = first; index < request.frames; ++index) {
    self_.frames[published_++ % ring_frames] = {
        .block = take_block(),
        .bytes =
            static_cast<std::uint16_t>(std::min(frame_bytes, request.bytes - index * frame_bytes)),
        .frames_left = static_cast<std::uint16_t>(request.frames - index),
        .damage = static_cast<std::uint16_t>(
            damaged / frame_bytes == index ? 1 + damaged % frame_bytes : 0)};
  }
  const std::byte* source = request.data + first * frame_bytes;
  self_.for_each_piece(start, request.frames - first, [&](std::size_t offset, auto piece) {
    std::memcpy(piece.data(), source + offset, piece.size());
  });
  self_.published.store(published_, std::memory_order_release);
  request.copied = first == 0;
  request.end = published_;
}

void QueuePair::recycle_blocks() {
  const std::uint64_t done = std::min(reaped_, peer_->consumed.load(std::memory_order_acquire));
  // Pushed last to first, so that a message tends to lie in one piece.
  for (std::uint64_t frame = done; frame > recycled_; --frame) {
    free_blocks_.push_back(self_.frames[(frame - 1) % ring_frames].block);
  }
  recycled_ = done;
}

// Reusing the latest free block keeps the payload in cache, and most of it untouched.
std::uint16_t QueuePair::take_block() {
  if (free_blocks_.empty()) return blocks_used_++;
  const std::uint16_t block = free_blocks_.back();
  free_blocks_.pop_back();
  return block;
}

}  // namespace boltccl::sim
