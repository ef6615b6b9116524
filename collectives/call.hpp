// The shape of a collective call: all that a schedule depends on, and no addresses.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace boltccl::collectives {

enum class Collective : std::uint8_t {
  all_reduce,
  reduce,
  broadcast,
  barrier,
  all_gather,
  reduce_scatter,
  all_to_all,
  gather,
  scatter,
};

inline constexpr std::array<std::string_view, 9> collective_names = {
    "all_reduce",     "reduce",     "broadcast", "barrier", "all_gather",
    "reduce_scatter", "all_to_all", "gather",    "scatter"};

constexpr std::string_view name_of(Collective collective) {
  return collective_names.at(static_cast<std::size_t>(collective));
}

// One rank's part of a buffer, in bytes.
struct Block {
  std::size_t offset = 0;
  std::size_t bytes = 0;

  bool operator==(const Block&) const = default;
};

struct Call {
  Collective collective = Collective::barrier;
  // The buffer of an all-reduce, reduce or broadcast; otherwise this rank's own block.
  std::size_t bytes = 0;
  // Shards and pieces hold whole values. Calls that do not reduce have 1.
  std::size_t value_bytes = 1;
  int root = 0;
  // The input and the output are the same memory, or one is this rank's block of the other. Ranks
  // may differ in this, so it changes no message.
  bool in_place = false;
  // Partial results must not be passed on: the fold has to see every rank's value, in rank order.
  bool rank_order = false;
  // An all-reduce whose values have another form on links and in scratch than in its buffers. All
  // lengths and offsets are of that form.
  bool coded = false;
  // Blocks differ in length. A buffer of blocks then has its list here, on the ranks that have the
  // buffer; otherwise the lists are empty and blocks of `bytes` are packed.
  bool uneven = false;
  std::span<const Block> input_blocks = {};
  std::span<const Block> output_blocks = {};
  // The bytes that rank a sends to rank b, at [a * ranks + b], where Planner::needs_pair_bytes().
  std::span<const std::size_t> pair_bytes = {};
};

}  // namespace boltccl::collectives
