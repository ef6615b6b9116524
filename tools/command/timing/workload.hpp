// One case of one operation, laid out and checked in the same way for whichever library runs it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "command/timing/method.hpp"
#include "command/timing/operations.hpp"
#include "command/timing/pattern.hpp"

namespace boltccl::timing {

// A library's ranks.
class Group {
 public:
  Group() = default;
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  virtual ~Group() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  virtual void call(const Call& call) = 0;
  virtual void barrier() = 0;
  // Replaces each time with the slowest rank's.
  virtual void agree(std::span<double> times) = 0;
  // Whether a reduce-scatter in place leaves its result in the first block, and not in its own.
  [[nodiscard]] virtual bool result_leads() const { return false; }
};

struct Case {
  boltccl_type_t type = BOLTCCL_FLOAT32;
  std::size_t element_bytes = sizeof(float);
  std::optional<boltccl_op_t> op = {};  // for a reduction
  std::optional<int> root = {};         // for a fixed root
  std::size_t count = 0;                // elements in a block
  std::size_t bytes = 0;                // in the larger buffer
  Loss loss = {};

  // Rounded down to whole elements in each block, but never to nothing.
  [[nodiscard]] Case sized(std::size_t wanted_bytes, int blocks) const;
};

// Each has room for a case's bytes. They are the same for a call in place.
struct Memory {
  std::byte* input;
  std::byte* output;
};

// This rank's part in one case, as a Subject.
class Workload {
 public:
  Workload(Group& group, const Operation& operation, const Case& which, Memory memory,
           std::uint64_t seed = 0);

  [[nodiscard]] int turns() const { return static_cast<int>(turns_.size()); }
  [[nodiscard]] Buffers buffers(int turn) const { return turns_[turn].buffers; }
  [[nodiscard]] Stamp stamp() const { return pattern(0).ones(); }
  void call(int turn) const { group_.call(turns_[turn].call); }
  void barrier() const { group_.barrier(); }
  void agree(std::span<double> times) const { group_.agree(times); }

  // Gives each turn's buffers valid elements, in pages that exist.
  void prepare() const;
  // Makes each turn's call on new data, and counts this rank's wrong elements.
  std::uint64_t check();

 private:
  struct Turn {
    Buffers buffers;
    Call call;
  };

  [[nodiscard]] Turn lay_out(Seat seat, Memory memory) const;
  [[nodiscard]] Pattern pattern(std::uint64_t trial) const;
  void set_up(const Turn& turn, const Pattern& data) const;
  void for_each_block(std::span<std::byte> buffer, auto visit) const;

  Group& group_;
  const Operation& operation_;
  Case case_;
  std::size_t block_bytes_;
  std::uint64_t seed_;
  std::vector<Turn> turns_;
  std::uint64_t trials_ = 0;
};

}  // namespace boltccl::timing
