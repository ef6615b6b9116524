#include "command/timing/workload.hpp"

#include <algorithm>

namespace boltccl::timing {

Case Case::sized(std::size_t wanted_bytes, int blocks) const {
  const std::size_t unit = element_bytes * static_cast<std::size_t>(blocks);
  Case result = *this;
  result.count = wanted_bytes == 0 ? 0 : std::max<std::size_t>(wanted_bytes / unit, 1);
  result.bytes = result.count * unit;
  return result;
}

Workload::Workload(Group& group, const Operation& operation, const Case& which, Memory memory,
                   std::uint64_t seed)
    : group_(group),
      operation_(operation),
      case_(which),
      block_bytes_(which.count * which.element_bytes),
      seed_(seed) {
  const int turns = operation.has_root() && !which.root ? group.size() : 1;
  for (int turn = 0; turn < turns; ++turn) {
    turns_.push_back(lay_out({group.rank(), group.size(), which.root.value_or(turn)}, memory));
  }
}

Workload::Turn Workload::lay_out(Seat seat, Memory memory) const {
  const bool in_place = memory.input == memory.output;
  const bool leads = operation_.kind == Kind::reduce_scatter && group_.result_leads();
  const auto place = [&](Holds holds, std::byte* start) -> std::span<std::byte> {
    if (only_at_root(holds) && seat.rank != seat.root) return {};
    if (is_divided(holds)) return {start, case_.bytes};
    const bool within_larger = in_place && !leads && case_.bytes > block_bytes_;
    return {start + (within_larger ? seat.rank * block_bytes_ : 0), block_bytes_};
  };
  const auto typed = [&](std::span<std::byte> bytes) {
    return Output(bytes.data(), bytes.size() / case_.element_bytes, case_.type);
  };
  const auto input = place(operation_.input, memory.input);
  const auto output = place(operation_.output, memory.output);
  const boltccl_op_t op = case_.op.value_or(BOLTCCL_SUM);
  return {{input, output},
          {operation_.kind, typed(input), typed(output), case_.count, op, seat, in_place}};
}

Pattern Workload::pattern(std::uint64_t trial) const {
  return {case_.type, case_.element_bytes, case_.op, group_.size(), seed_ << 32 | trial};
}

void Workload::for_each_block(std::span<std::byte> buffer, auto visit) const {
  for (int block = 0; !buffer.empty(); ++block, buffer = buffer.subspan(block_bytes_)) {
    visit(buffer.first(block_bytes_), block);
  }
}

// The input comes second, since in place it lies within the output.
void Workload::set_up(const Turn& turn, const Pattern& data) const {
  const Seat seat = turn.call.seat;
  for_each_block(turn.buffers.output, [&](std::span<std::byte> bytes, int block) {
    data.spoil(bytes, operation_.origin(seat, block));
  });
  for_each_block(turn.buffers.input, [&](std::span<std::byte> bytes, int block) {
    data.fill(bytes, {seat.rank, block});
  });
}

void Workload::prepare() const {
  for (const Turn& turn : turns_) set_up(turn, pattern(0));
}

std::uint64_t Workload::check() {
  std::uint64_t wrong = 0;
  for (const Turn& turn : turns_) {
    const Pattern data = pattern(++trials_);
    set_up(turn, data);
    group_.call(turn.call);
    for_each_block(turn.buffers.output, [&](std::span<std::byte> bytes, int block) {
      wrong += data.count_wrong(bytes, operation_.origin(turn.call.seat, block), case_.loss);
    });
  }
  return wrong;
}

}  // namespace boltccl::timing
