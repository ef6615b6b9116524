#include "command/bench/workload.hpp"

namespace boltccl::command {

Workload::Workload(const Stage& stage, const Case& which, bool in_place)
    : stage_(stage), case_(which), block_bytes_(which.count * boltccl_type_size(which.type)) {
  const int ranks = stage.comm.size();
  const int turns = stage.operation.has_root() && !which.root ? ranks : 1;
  for (int turn = 0; turn < turns; ++turn) {
    turns_.push_back(lay_out({stage.comm.rank(), ranks, which.root.value_or(turn)}, in_place));
  }
}

Workload::Turn Workload::lay_out(Seat seat, bool in_place) const {
  const auto place = [&](Holds holds, const platform::Mapping& memory) -> std::span<std::byte> {
    if (only_at_root(holds) && seat.rank != seat.root) return {};
    if (is_divided(holds)) return {memory.data(), case_.bytes};
    const bool within_larger = in_place && case_.bytes > block_bytes_;
    return {memory.data() + (within_larger ? seat.rank * block_bytes_ : 0), block_bytes_};
  };
  const auto typed = [&](std::span<std::byte> bytes) {
    return Output(bytes.data(), bytes.size() / boltccl_type_size(case_.type), case_.type);
  };
  const auto input = place(stage_.operation.input, in_place ? stage_.output : stage_.input);
  const auto output = place(stage_.operation.output, stage_.output);
  const auto op = static_cast<Op>(case_.op.value_or(BOLTCCL_SUM));
  return {{input, output}, {typed(input), typed(output), op, seat}};
}

void Workload::agree(std::span<double> times) const {
  switch (stage_.options.average) {
    case Average::rank_0: stage_.comm.broadcast(times, 0); break;
    case Average::mean: stage_.comm.all_reduce(times, Op::average); break;
    case Average::fastest: stage_.comm.all_reduce(times, Op::min); break;
    case Average::slowest: stage_.comm.all_reduce(times, Op::max); break;
  }
}

Pattern Workload::pattern(std::uint64_t trial) const {
  const auto seed = static_cast<std::uint64_t>(stage_.options.seed);
  return {case_.type, case_.op, stage_.comm.size(), seed << 32 | trial};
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
    data.spoil(bytes, stage_.operation.origin(seat, block));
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
    stage_.operation.call(stage_.comm, turn.call);
    for_each_block(turn.buffers.output, [&](std::span<std::byte> bytes, int block) {
      wrong += data.count_wrong(bytes, stage_.operation.origin(turn.call.seat, block));
    });
  }
  return wrong;
}

}  // namespace boltccl::command
