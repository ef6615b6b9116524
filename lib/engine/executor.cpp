#include "engine/executor.hpp"

#include <algorithm>
#include <cstring>

namespace boltccl::engine {

using collectives::Buffer;
using collectives::Source;

Executor::Executor(std::span<const std::unique_ptr<Channel>> channels)
    : channels_(channels), inputs_(channels.size()) {}

void Executor::start(const CollectivePart& part, const Plan& plan, std::uint32_t number) {
  const collectives::Schedule& schedule = plan.schedule;
  part_ = &part;
  plan_ = &plan;
  number_ = number;
  written_.resize(schedule.steps.size());
  sent_.resize(schedule.targets.size());
  unfinished_ = sent_.size();
  for (Cursor& cursor : sent_) cursor = {};
  for (std::size_t index = 0; index < written_.size(); ++index) {
    const bool writes = schedule.steps[index].result.buffer != Buffer::none;
    written_[index] = {.piece = writes ? 0 : Cursor::past_all};
    if (writes) ++unfinished_;
  }
  const std::size_t scratch_bytes = schedule.lanes * schedule.lane_pieces * schedule.piece_bytes;
  if (scratch_bytes > scratch_.size()) scratch_ = platform::Mapping(scratch_bytes);
}

bool Executor::advance() {
  bool moved = false;
  for (const Plan::Route& route : plan_->outgoing) moved |= send(route);
  for (std::uint32_t index = 0; index < written_.size(); ++index) {
    if (!written_[index].finished()) moved |= write(index);
  }
  return moved;
}

bool Executor::finished() {
  if (unfinished_ > 0) return false;
  if (!flushed_) {
    flushed_ = std::ranges::all_of(plan_->outgoing, [&](const Plan::Route& route) {
      return channels_[route.peer]->closed || channels_[route.peer]->connection().flush();
    });
  }
  return flushed_;
}

bool Executor::awaits(int peer) const {
  return next_in_turn(plan_->incoming[peer], false) != nullptr;
}

bool Executor::owes(int peer) const {
  return std::ranges::any_of(plan_->outgoing, [&](const Plan::Route& route) {
    return route.peer == peer && next_in_turn(route, true) != nullptr;
  });
}

bool Executor::send(const Plan::Route& route) {
  Channel& channel = *channels_[route.peer];
  // What a link still holds may be just what the peer needs before it can answer.
  if (!flushed_) [[unlikely]]
    channel.connection().flush();
  const Plan::Leg* leg = next_in_turn(route, true);
  if (leg == nullptr) return false;
  const Step& step = plan_->schedule.steps[leg->step];
  Cursor& cursor = sent_[leg->target];
  const bool from_source = step.result.buffer == Buffer::none;
  if (from_source ? !is_unblocked(step, cursor.piece) : written_[leg->step].piece <= cursor.piece) {
    return false;
  }

  const auto place = from_source ? plan_->schedule.sources_of(step)[0].place : step.result;
  const std::size_t start = cursor.bytes;
  const std::size_t end = piece_end(step, cursor);
  while (cursor.bytes < end) {
    const std::size_t bytes = channel.send_collective(
        stamp(route), {address(step, place, cursor.bytes), end - cursor.bytes});
    if (bytes == 0) break;
    cursor.bytes += bytes;
  }
  if (cursor.bytes == start) return false;
  if (!channel.connection().flush()) flushed_ = false;
  if (cursor.bytes == end) finish_piece(step, cursor);
  return true;
}

bool Executor::write(std::uint32_t index) {
  const Step& step = plan_->schedule.steps[index];
  Cursor& cursor = written_[index];
  if (!is_unblocked(step, cursor.piece)) return false;
  for (const Source& source : plan_->schedule.sources_of(step)) {
    if (!source.remote()) continue;
    const Plan::Route& route = plan_->incoming[source.transfer.peer];
    if (route.legs.count > 1 && next_in_turn(route, false)->step != index) return false;
  }

  const std::size_t start = cursor.bytes;
  const std::size_t end = piece_end(step, cursor);
  while (cursor.bytes < end) {
    const std::size_t most = end - cursor.bytes;
    const std::size_t bytes =
        only_copies(step) ? copy(step, cursor.bytes, most) : fold(step, cursor.bytes, most);
    if (bytes == 0) return cursor.bytes > start;
    cursor.bytes += bytes;
  }
  finish_piece(step, cursor);
  return true;
}

bool Executor::only_copies(const Step& step) const {
  if (step.sources.count > 1) return false;
  return !part_->call.coded ||
         (step.result.buffer == Buffer::scratch && plan_->schedule.sources_of(step)[0].remote());
}

std::size_t Executor::copy(const Step& step, std::size_t offset, std::size_t most) {
  const Source& source = plan_->schedule.sources[step.sources.first];
  std::byte* const result = address(step, step.result, offset);
  if (source.remote()) {
    const int peer = source.transfer.peer;
    return channels_[peer]->read(stamp(plan_->incoming[peer]), {result, most});
  }
  const std::byte* const input = address(step, source.place, offset);
  if (streams(step)) {
    kernels::copy_streaming(result, input, most);
  } else if (input != result) {
    std::memcpy(result, input, most);
  }
  return most;
}

std::size_t Executor::fold(const Step& step, std::size_t offset, std::size_t most) {
  const std::span<const Source> sources = plan_->schedule.sources_of(step);
  const std::size_t value_bytes = step.bytes == 0 ? 1 : part_->call.value_bytes;
  std::size_t bytes = most;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (sources[i].remote()) {
      const int peer = sources[i].transfer.peer;
      const auto data = channels_[peer]->peek(stamp(plan_->incoming[peer]), value_bytes);
      if (data.empty()) return 0;
      inputs_[i] = data.data();
      bytes = std::min(bytes, data.size());
    } else {
      inputs_[i] = address(step, sources[i].place, offset);
    }
  }
  if (bytes < most) bytes -= bytes % value_bytes;
  if (step.bytes > 0 && part_->call.coded) [[unlikely]] {
    transcode(step, offset, bytes);
  } else if (step.bytes > 0) {
    part_->reduction.fold({.output = address(step, step.result, offset),
                           .inputs = inputs_.data(),
                           .input_count = sources.size(),
                           .bytes = bytes,
                           .divisor = divisor(step),
                           .stream = streams(step)});
  }
  for (const Source& source : sources) {
    const int peer = source.transfer.peer;
    if (source.remote()) channels_[peer]->consume(stamp(plan_->incoming[peer]), bytes);
  }
  return bytes;
}

// The schedule counts coded bytes, also in the caller's buffers, which hold plain elements.
void Executor::transcode(const Step& step, std::size_t offset, std::size_t bytes) {
  const Coding& coding = part_->coding;
  const auto elements_in = [&](std::size_t coded_bytes) {
    return coded_bytes / part_->call.value_bytes * kernels::Codec::block_elements;
  };
  const std::span<const Source> sources = plan_->schedule.sources_of(step);
  kernels::CodecJob job{.inputs = inputs_.data(),
                        .input_count = sources.size(),
                        .elements = elements_in(bytes),
                        .divisor = coding.averages ? divisor(step) : 1};
  const auto plain_offset = [&](collectives::Place place) {
    const std::size_t first = elements_in(place.offset + offset);
    job.elements = std::min(job.elements, coding.elements - first);
    return first * coding.element_bytes;
  };
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (sources[i].place.buffer != Buffer::input) continue;
    job.plain_input = i;
    inputs_[i] = part_->input + plain_offset(sources[i].place);
  }
  job.plain_output = step.result.buffer == Buffer::output;
  job.output = job.plain_output ? part_->output + plain_offset(step.result)
                                : address(step, step.result, offset);
  coding.kernel(job);
}

const Plan::Leg* Executor::next_in_turn(const Plan::Route& route, bool outgoing) const {
  const Plan::Leg* first = nullptr;
  collectives::Turn first_turn;
  for (const Plan::Leg& leg : plan_->legs_of(route)) {
    const Cursor& cursor = outgoing ? sent_[leg.target] : written_[leg.step];
    if (cursor.finished()) continue;
    const collectives::Turn turn = plan_->schedule.turn(leg.transfer, cursor.piece);
    if (first == nullptr || turn < first_turn) {
      first = &leg;
      first_turn = turn;
    }
  }
  return first;
}

bool Executor::is_unblocked(const Step& step, std::size_t piece) const {
  for (const collectives::Dependency& dependency : plan_->schedule.dependencies_of(step)) {
    std::size_t complete = written_[dependency.step].piece;
    const collectives::Slice targets = plan_->schedule.steps[dependency.step].targets;
    for (std::uint32_t i = 0; i < targets.count; ++i) {
      complete = std::min(complete, sent_[targets.first + i].piece);
    }
    if (complete + dependency.lead <= piece) return false;
  }
  return true;
}

std::size_t Executor::piece_end(const Step& step, const Cursor& cursor) const {
  return std::min(std::max<std::size_t>(step.bytes, 1),
                  (cursor.piece + 1) * plan_->schedule.piece_bytes);
}

void Executor::finish_piece(const Step& step, Cursor& cursor) {
  if (cursor.bytes < step.bytes) {
    ++cursor.piece;
  } else {
    cursor.piece = Cursor::past_all;
    --unfinished_;
  }
}

std::byte* Executor::address(const Step& step, collectives::Place place, std::size_t offset) {
  if (step.bytes == 0) return &token_;
  if (place.buffer == Buffer::output) return part_->output + place.offset + offset;
  // No schedule writes to the input.
  if (place.buffer == Buffer::input)
    return const_cast<std::byte*>(part_->input) + place.offset + offset;
  const std::size_t lane_bytes = plan_->schedule.lane_pieces * plan_->schedule.piece_bytes;
  return scratch_.data() + place.offset * lane_bytes + offset % lane_bytes;
}

// A result that is sent on is read again at once, so it stays in the cache.
bool Executor::streams(const Step& step) const {
  return part_->outgrows_cache && step.result.buffer == Buffer::output && step.targets.count == 0;
}

}  // namespace boltccl::engine
