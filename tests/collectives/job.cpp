#include "job.hpp"

#include "collectives/stencil.hpp"

namespace boltccl::collectives::testing {

using enum Collective;

Job::Job(int ranks, const Call& shape)
    : in_place(ranks, false), ranks_(ranks), shape_(shape), pair_bytes_(ranks * ranks, 0) {
  for (int pair = 0; pair < ranks * ranks; ++pair) {
    if (contributes(pair / ranks, pair % ranks)) pair_bytes_[pair] = shape.bytes;
  }
  lay_out();
}

bool Job::reduces() const {
  return shape_.collective == all_reduce || shape_.collective == reduce ||
         shape_.collective == reduce_scatter;
}

bool Job::contributes(int from, int to) const {
  switch (shape_.collective) {
    case barrier: return false;
    case broadcast:
    case scatter: return from == shape_.root;
    case reduce:
    case gather: return to == shape_.root;
    default: return true;
  }
}

bool Job::input_has_blocks() const {
  return shape_.collective == reduce_scatter || shape_.collective == scatter ||
         shape_.collective == all_to_all;
}

bool Job::output_has_blocks() const {
  return shape_.collective == all_gather || shape_.collective == gather ||
         shape_.collective == all_to_all;
}

void Job::make_uneven(std::mt19937& random) {
  if (!input_has_blocks() && !output_has_blocks()) return;
  shape_.uneven = true;
  std::vector<std::size_t> drawn(pair_bytes_.size());
  for (std::size_t& length : drawn) {
    const std::size_t values = random() % (shape_.bytes / shape_.value_bytes + 1);
    length = random() % 4 == 0 ? 0 : values * shape_.value_bytes;
  }
  for (int from = 0; from < ranks_; ++from) {
    for (int to = 0; to < ranks_; ++to) {
      if (!contributes(from, to)) continue;
      int pair = (output_has_blocks() ? from : 0) * ranks_ + (input_has_blocks() ? to : 0);
      // A rank that swaps blocks in place gets as much as it gives.
      if (shape_.collective == all_to_all && (in_place[from] || in_place[to])) {
        pair = std::min(pair, to * ranks_ + from);
      }
      pair_bytes_[from * ranks_ + to] = drawn[pair];
    }
  }
  lay_out();
}

void Job::lay_out() {
  const auto arrange = [&](auto length_of) {
    std::vector<Block> blocks(ranks_);
    std::size_t offset = 0;
    for (int place = 0; place < ranks_; ++place) {
      const int block = shape_.uneven ? ranks_ - 1 - place : place;
      blocks[block] = {offset, length_of(block)};
      offset += blocks[block].bytes + (shape_.uneven ? shape_.value_bytes : 0);
    }
    return blocks;
  };
  input_blocks_.assign(ranks_, {});
  output_blocks_.assign(ranks_, {});
  for (int rank = 0; rank < ranks_; ++rank) {
    if (!contributes(rank, rank)) continue;
    if (input_has_blocks()) input_blocks_[rank] = arrange([&](int to) { return bytes(rank, to); });
    if (output_has_blocks()) {
      output_blocks_[rank] = arrange([&](int from) { return bytes(from, rank); });
    }
  }
}

std::optional<Block> Job::in_input(int from, int to) const {
  if (!contributes(from, to)) return std::nullopt;
  return input_has_blocks() ? input_blocks_[from][to] : Block{0, bytes(from, to)};
}

std::optional<Block> Job::in_output(int from, int to) const {
  if (!contributes(from, to)) return std::nullopt;
  return output_has_blocks() ? output_blocks_[to][from] : Block{0, bytes(from, to)};
}

Call Job::call(int rank, bool with_pair_bytes) const {
  Call call = shape_;
  call.in_place = in_place[rank];
  if (!call.uneven) return call;
  call.bytes = bytes(output_has_blocks() ? rank : call.root, input_has_blocks() ? rank : call.root);
  call.input_blocks = input_blocks_[rank];
  call.output_blocks = output_blocks_[rank];
  if (with_pair_bytes) call.pair_bytes = pair_bytes_;
  return call;
}

std::vector<Schedule> Job::plan(Planner& planner) const {
  std::vector<Schedule> schedules(ranks_);
  for (int rank = 0; rank < ranks_; ++rank) {
    planner.plan(call(rank, planner.needs_pair_bytes(shape_)), rank, schedules[rank]);
  }
  return schedules;
}

std::vector<Schedule> Job::plan(const Candidate& candidate) const {
  std::vector<Schedule> schedules(ranks_);
  for (int rank = 0; rank < ranks_; ++rank) {
    const Stencil stencil(candidate.pattern, candidate.pacing, rank,
                          in_place[rank] && !shape_.coded);
    stencil.fill(call(rank, true), schedules[rank]);
  }
  return schedules;
}

}  // namespace boltccl::collectives::testing
