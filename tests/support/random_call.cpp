// Each rank's data repeats after a prime number of values. So the slow reference folds one period,
// however long the call, and a misplaced piece still shows.
#include "support/random_call.hpp"

#include <boltccl/boltccl.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "support/reference.hpp"

namespace boltccl::testing {
namespace {

using reference::Bytes;
using Kind = RandomCall::Kind;

constexpr std::array kind_names = {"all_reduce", "reduce",     "reduce_scatter", "broadcast",
                                   "all_gather", "all_to_all", "gather",         "scatter",
                                   "barrier",    "shift"};
constexpr std::size_t margin = 64;
constexpr std::byte untouched{0xa5};

// Neither commutative nor associative, and wrong unless it is given whole values.
void stir(void* accumulated, const void* next, std::size_t count, boltccl_type_t /*type*/,
          void* context) {
  const auto& call = *static_cast<const RandomCall*>(context);
  const std::size_t value = call.value_bytes();
  const std::size_t bytes = count * call.element_bytes();
  auto* left = static_cast<std::uint8_t*>(accumulated);
  const auto* right = static_cast<const std::uint8_t*>(next);
  for (std::size_t start = 0; start + value <= bytes; start += value) {
    for (std::size_t i = 0; i < value; ++i) {
      left[start + i] =
          static_cast<std::uint8_t>(3 * left[start + i] + right[start + value - 1 - i]);
    }
  }
}

// Mostly short, and often next to a power of two, as pieces, slots and windows are.
std::size_t draw_values(Dice& dice, std::size_t ranks, std::size_t value_bytes,
                        std::size_t most_bytes) {
  if (dice.one_in(5)) return dice.below(ranks + 2);
  if (!dice.one_in(3)) return dice.below(std::size_t{2} << dice.below(14)) / value_bytes + 1;
  std::size_t bytes = std::size_t{4096} << dice.below(dice.one_in(4) ? 11 : 6);
  if (dice.one_in(3)) bytes *= ranks;
  while (bytes > most_bytes) bytes /= 2;
  if (dice.one_in(4)) bytes -= dice.below(bytes / 2 + 1);
  return std::max<std::size_t>(bytes / value_bytes, 1) - 1 + dice.below(3);
}

// Every sum and product of these is exact, and no zero has a doubtful sign.
Bytes exact_elements(boltccl_type_t type, boltccl_op_t op, std::size_t count, std::uint64_t seed,
                     int rank) {
  constexpr int most_terms = 8;  // fp8 e5m2 counts no further
  const bool is_complex = type == BOLTCCL_COMPLEX64;
  const reference::Layout layout = reference::layout_of(is_complex ? BOLTCCL_FLOAT32 : type);
  const reference::RealType real(layout);
  const double magnitude = rank < most_terms || op == BOLTCCL_PRODUCT ? 1 : 0;
  Dice dice(seed);
  Bytes elements;
  for (std::size_t i = 0; i < count; ++i) {
    const double value = dice.one_in(2) ? magnitude : 0 - magnitude;
    if (is_complex) reference::append(elements, layout.size, real.encode(2 * value));
    reference::append(elements, layout.size, real.encode(value));
  }
  return elements;
}

void repeat(const Bytes& period, std::size_t phase, std::byte* place, std::size_t bytes) {
  for (phase %= period.size(); bytes > 0; phase = 0) {
    const std::size_t run = std::min(bytes, period.size() - phase);
    place = std::copy_n(period.data() + phase, run, place);
    bytes -= run;
  }
}

void place_blocks(RandomCall::Buffer& buffer, std::size_t element_bytes, bool scattered,
                  Dice& own) {
  std::vector<std::size_t> order(buffer.counts.size());
  std::iota(order.begin(), order.end(), 0);
  buffer.packed = !scattered || order.size() < 2;
  for (std::size_t i = 1; !buffer.packed && i < order.size(); ++i) {
    std::swap(order[i], order[own.below(i + 1)]);
  }
  buffer.offsets.resize(order.size());
  std::size_t end = 0;
  for (const std::size_t block : order) {
    buffer.offsets[block] = end + (buffer.packed ? 0 : own.below(4));
    end = buffer.offsets[block] + buffer.counts[block];
  }
  buffer.bytes = end * element_bytes;
}

}  // namespace

RandomCall::RandomCall(std::uint64_t seed, int own_rank, int ranks, const CallLimits& limits)
    : rank(own_rank), size(ranks) {
  Dice dice(seed);
  const std::size_t kinds = kind_names.size() - (limits.point_to_point ? 0 : 1);
  kind = dice.one_in(5) ? Kind::all_reduce : static_cast<Kind>(dice.below(kinds));
  uneven = (has_input_blocks() || has_output_blocks()) && dice.one_in(2);
  root = static_cast<int>(dice.below(size));
  type = static_cast<boltccl_type_t>(dice.below(BOLTCCL_TYPE_COUNT));
  if (reduces()) choose_reduction(dice);
  choose_counts(dice, limits.largest_bytes);
  Dice own(dice.seed() + rank);
  lay_out(own);
  fill(dice.seed(), limits.exact_floats);
}

bool RandomCall::has_input_blocks() const {
  return kind == Kind::reduce_scatter || kind == Kind::all_to_all || kind == Kind::scatter;
}

bool RandomCall::has_output_blocks() const {
  return kind == Kind::all_gather || kind == Kind::all_to_all || kind == Kind::gather;
}

int RandomCall::sole_source() const {
  return kind == Kind::shift ? (rank + size - root) % size : root;
}

std::size_t RandomCall::count(int from, int to) const {
  return pair_counts_[(has_output_blocks() ? from : 0) * size + (has_input_blocks() ? to : 0)];
}

void RandomCall::choose_reduction(Dice& dice) {
  user_op = dice.one_in(5);
  if (user_op) width = std::array<std::size_t, 5>{1, 1, 3, 100, 2047}[dice.below(5)];
  do {
    op = static_cast<boltccl_op_t>(dice.below(BOLTCCL_OP_COUNT));
  } while (!reference::is_defined(type, op));
}

void RandomCall::choose_counts(Dice& dice, std::size_t largest_bytes) {
  const bool is_split = !uneven && (has_input_blocks() || has_output_blocks());
  const auto draw = [&] {
    return width * draw_values(dice, size, value_bytes(), largest_bytes / (is_split ? size : 1));
  };
  pair_counts_.assign(size * size, draw());
  if (!uneven) return;
  if (kind == Kind::all_to_all) largest_bytes /= size;
  symmetric_ = kind != Kind::all_to_all || dice.one_in(2);
  for (int a = 0; a < size; ++a) {
    for (int b = 0; b < size; ++b) {
      pair_counts_[a * size + b] = symmetric_ && b < a ? pair_counts_[b * size + a] : draw();
    }
  }
}

void RandomCall::lay_out(Dice& own) {
  if (kind == Kind::barrier) return;
  if (rank == root || (kind != Kind::broadcast && kind != Kind::scatter)) {
    for (int to = 0; to < (has_input_blocks() ? size : 1); ++to) {
      input.counts.push_back(count(rank, to));
    }
  }
  if (rank == root || (kind != Kind::reduce && kind != Kind::gather)) {
    for (int from = 0; from < (has_output_blocks() ? size : 1); ++from) {
      output.counts.push_back(count(from, rank));
    }
  }
  for (Buffer* buffer : {&input, &output}) {
    place_blocks(*buffer, element_bytes(), uneven && own.one_in(2), own);
  }
  const auto gap = [&] { return margin + (own.one_in(2) ? own.below(margin) : 0); };
  input.start = gap();
  output.start = (input.start + input.bytes) / margin * margin + margin + gap();

  in_place = !input.counts.empty() && !output.counts.empty() && kind != Kind::shift && symmetric_ &&
             own.one_in(2);
  if (!in_place) return;
  if (has_input_blocks() == has_output_blocks()) {
    output = input;
  } else if (has_input_blocks()) {
    output.start = input.start + input.offsets[rank] * element_bytes();
  } else {
    input.start = output.start + output.offsets[rank] * element_bytes();
  }
}

void RandomCall::fill(std::uint64_t seed, bool exact_floats) {
  const std::size_t period = width * (width > 3 ? 7 : 251);
  const bool exact = exact_floats && type >= BOLTCCL_FLOAT8_E4M3 && reduces() && !user_op;
  std::vector<Bytes> data;
  data.reserve(size);
  for (int from = 0; from < size; ++from) {
    data.push_back(exact ? exact_elements(type, op, period, seed + from, from)
                         : reference::random_elements(type, period, seed + from));
  }
  Bytes folded = reduces() && !user_op ? reference::fold(type, op, data) : data[0];
  for (int from = 1; user_op && from < size; ++from) {
    stir(folded.data(), data[from].data(), period, type, this);
  }

  const auto write = [&](Bytes& into, const Buffer& buffer, int block, const Bytes& from, int to) {
    repeat(from, has_input_blocks() ? 11 * to * value_bytes() : 0,
           into.data() + buffer.start + buffer.offsets[block] * element_bytes(),
           buffer.counts[block] * element_bytes());
  };
  memory.assign(std::max(input.start + input.bytes, output.start + output.bytes) + margin,
                untouched);
  for (int to = 0; to < std::ssize(input.counts); ++to) write(memory, input, to, data[rank], to);
  expected = memory;
  for (int block = 0; block < std::ssize(output.counts); ++block) {
    const int from = has_output_blocks() ? block : sole_source();
    write(expected, output, block, reduces() ? folded : data[from], rank);
  }
}

void RandomCall::start(boltccl_comm_t comm, boltccl_request_t* request) {
  if (user_op) detail::check(boltccl_op_create(comm, stir, this, width, &op));
  detail::check(issue(comm, request));
}

boltccl_result_t RandomCall::issue(boltccl_comm_t comm, boltccl_request_t* request) {
  const void* in = input.counts.empty() ? nullptr : memory.data() + input.start;
  void* out = output.counts.empty() ? nullptr : memory.data() + output.start;
  const std::size_t* in_counts = input.counts.data();
  const std::size_t* out_counts = output.counts.data();
  const std::size_t* in_offsets = input.packed ? nullptr : input.offsets.data();
  const std::size_t* out_offsets = output.packed ? nullptr : output.offsets.data();
  const std::size_t n = count(rank, rank);
  switch (kind) {
    case Kind::all_reduce: return boltccl_all_reduce(in, out, n, type, op, comm, request);
    case Kind::reduce: return boltccl_reduce(in, out, n, type, op, root, comm, request);
    case Kind::broadcast: return boltccl_broadcast(in, out, n, type, root, comm, request);
    case Kind::reduce_scatter:
      if (!uneven) return boltccl_reduce_scatter(in, out, n, type, op, comm, request);
      return boltccl_reduce_scatter_v(in, out, in_counts, in_offsets, type, op, comm, request);
    case Kind::all_gather:
      if (!uneven) return boltccl_all_gather(in, out, n, type, comm, request);
      return boltccl_all_gather_v(in, out, out_counts, out_offsets, type, comm, request);
    case Kind::all_to_all:
      if (!uneven) return boltccl_all_to_all(in, out, n, type, comm, request);
      return boltccl_all_to_all_v(in, in_counts, in_offsets, out, out_counts, out_offsets, type,
                                  comm, request);
    case Kind::gather:
      if (!uneven) return boltccl_gather(in, out, n, type, root, comm, request);
      return boltccl_gather_v(in, n, out, out_counts, out_offsets, type, root, comm, request);
    case Kind::scatter:
      if (!uneven) return boltccl_scatter(in, out, n, type, root, comm, request);
      return boltccl_scatter_v(in, in_counts, in_offsets, out, n, type, root, comm, request);
    case Kind::shift:
      return boltccl_send_receive(in, n, (rank + root) % size, 0, out, n, sole_source(), 0, type,
                                  nullptr, comm, request);
    case Kind::barrier: break;
  }
  return boltccl_barrier(comm, request);
}

void RandomCall::finish(boltccl_comm_t comm) const {
  if (user_op) detail::check(boltccl_op_destroy(comm, op));
  if (std::memcmp(memory.data(), expected.data(), memory.size()) == 0) return;
  const auto [found, right] = std::ranges::mismatch(memory, expected);
  throw std::logic_error(
      fmt::format("{}: byte {} of the output's {} is {:#x}, not {:#x}", describe(),
                  found - memory.begin() - static_cast<std::ptrdiff_t>(output.start), output.bytes,
                  std::to_integer<int>(*found), std::to_integer<int>(*right)));
}

std::string RandomCall::describe() const {
  std::string text = fmt::format("rank {} of {}, {}{} of {} x {}, root {}", rank, size,
                                 kind_names.at(static_cast<std::size_t>(kind)), uneven ? "_v" : "",
                                 count(rank, rank), boltccl_type_name(type), root);
  if (user_op) text += fmt::format(", user operation of width {}", width);
  if (reduces() && !user_op) text += fmt::format(", {}", boltccl_op_name(op));
  return text + (in_place ? ", in place" : "");
}

}  // namespace boltccl::testing
