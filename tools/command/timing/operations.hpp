// The operations that can be timed: which buffers each takes, and what it must produce.
#pragma once

#include <boltccl/buffer.hpp>

#include <cstdint>
#include <span>
#include <string_view>

namespace boltccl::timing {

enum class Kind : std::uint8_t {
  all_reduce,
  all_gather,
  broadcast,
  reduce,
  reduce_scatter,
  all_to_all,
  gather,
  scatter,
  barrier,
  send_receive,
};

// How many blocks a buffer holds, and on which ranks.
enum class Holds : std::uint8_t { nothing, one, each_rank, one_at_root, each_rank_at_root };

constexpr bool only_at_root(Holds holds) {
  return holds == Holds::one_at_root || holds == Holds::each_rank_at_root;
}
constexpr bool is_divided(Holds holds) {
  return holds == Holds::each_rank || holds == Holds::each_rank_at_root;
}

struct Seat {
  int rank = 0;
  int ranks = 1;
  int root = 0;

  [[nodiscard]] int next() const { return (rank + 1) % ranks; }
  [[nodiscard]] int previous() const { return (rank + ranks - 1) % ranks; }
};

struct Call {
  Kind kind;
  Input input;
  Output output;
  std::size_t count;  // elements in a block
  boltccl_op_t op;
  Seat seat;
  bool in_place;
};

// Where a block of the output comes from.
struct Origin {
  static constexpr int every_rank = -1;  // folded

  int rank = 0;
  int block = 0;  // of that rank's input
};

struct Operation {
  std::string_view name;
  Kind kind;
  Holds input;
  Holds output;
  bool works_in_place;
  Origin (*origin)(Seat seat, int block);
  double (*bus_factor)(double ranks);  // nccl-tests' busbw over algbw

  [[nodiscard]] bool moves_data() const { return input != Holds::nothing; }
  [[nodiscard]] bool reduces() const { return origin({}, 0).rank == Origin::every_rank; }
  [[nodiscard]] bool has_root() const { return only_at_root(input) || only_at_root(output); }
  // The blocks in the larger buffer.
  [[nodiscard]] int blocks(int ranks) const {
    return is_divided(input) || is_divided(output) ? ranks : 1;
  }
};

std::span<const Operation> operations();

}  // namespace boltccl::timing
