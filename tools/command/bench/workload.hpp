#pragma once

#include <boltccl/boltccl.hpp>

#include <cstdint>
#include <span>
#include <vector>

#include "command/bench/pattern.hpp"
#include "command/bench/sweep.hpp"
#include "command/timing/method.hpp"
#include "platform/memory.hpp"

namespace boltccl::command {

// What every case of a run shares.
struct Stage {
  const Communicator& comm;
  const Operation& operation;
  const BenchOptions& options;
  timing::Clock clock;
  platform::Mapping input;
  platform::Mapping output;  // holds both buffers of a call in place
};

// This rank's part in one case, as a timing::Subject.
class Workload {
 public:
  Workload(const Stage& stage, const Case& which, bool in_place);

  [[nodiscard]] int turns() const { return static_cast<int>(turns_.size()); }
  [[nodiscard]] timing::Buffers buffers(int turn) const { return turns_[turn].buffers; }
  [[nodiscard]] timing::Stamp stamp() const { return pattern(0).ones(); }
  void call(int turn) const { stage_.operation.call(stage_.comm, turns_[turn].call); }
  void barrier() const { stage_.comm.barrier(); }
  void agree(std::span<double> times) const;

  // Gives each turn's buffers valid elements, in pages that exist.
  void prepare() const;
  // Makes each turn's call on new data, and counts this rank's wrong elements.
  std::uint64_t check();

 private:
  struct Turn {
    timing::Buffers buffers;
    Call call;
  };

  [[nodiscard]] Turn lay_out(Seat seat, bool in_place) const;
  [[nodiscard]] Pattern pattern(std::uint64_t trial) const;
  void set_up(const Turn& turn, const Pattern& data) const;
  void for_each_block(std::span<std::byte> buffer, auto visit) const;

  const Stage& stage_;
  Case case_;
  std::size_t block_bytes_;
  std::vector<Turn> turns_;
  std::uint64_t trials_ = 0;
};

}  // namespace boltccl::command
