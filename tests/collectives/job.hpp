#pragma once

#include <cstddef>
#include <optional>
#include <random>
#include <vector>

#include "collectives/call.hpp"
#include "collectives/candidates.hpp"
#include "collectives/planner.hpp"
#include "collectives/schedule.hpp"

namespace boltccl::collectives::testing {

// One collective call as all ranks make it, and what it must achieve.
class Job {
 public:
  // `shape` is the call of every rank, out of place and with even blocks.
  Job(int ranks, const Call& shape);

  // Gives blocks random lengths of at most `shape.bytes`, some of them none, out of rank order and
  // with gaps between. Does nothing for a collective without blocks.
  void make_uneven(std::mt19937& random);

  [[nodiscard]] int ranks() const { return ranks_; }
  [[nodiscard]] const Call& shape() const { return shape_; }
  [[nodiscard]] bool reduces() const;

  // Holds only what `rank` knows.
  [[nodiscard]] Call call(int rank, bool with_pair_bytes) const;
  [[nodiscard]] std::vector<Schedule> plan(Planner& planner) const;
  [[nodiscard]] std::vector<Schedule> plan(const Candidate& candidate) const;

  // Where the bytes that `from` contributes to `to` lie in the one's input and the other's output.
  [[nodiscard]] std::optional<Block> in_input(int from, int to) const;
  [[nodiscard]] std::optional<Block> in_output(int from, int to) const;

  std::vector<bool> in_place;  // by rank

 private:
  [[nodiscard]] bool contributes(int from, int to) const;
  [[nodiscard]] bool input_has_blocks() const;
  [[nodiscard]] bool output_has_blocks() const;
  [[nodiscard]] std::size_t bytes(int from, int to) const {
    return pair_bytes_[from * ranks_ + to];
  }
  void lay_out();

  int ranks_;
  Call shape_;
  std::vector<std::size_t> pair_bytes_;
  std::vector<std::vector<Block>> input_blocks_;  // by rank; empty where there is no such buffer
  std::vector<std::vector<Block>> output_blocks_;
};

}  // namespace boltccl::collectives::testing
