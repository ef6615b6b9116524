#include "api/arguments.hpp"

#include <algorithm>

#include "api/buffers.hpp"
#include "platform/cache.hpp"
#include "platform/compression.hpp"

namespace boltccl::api {
namespace {

using collectives::Block;
using collectives::Collective;

// The setting leaves shorter calls exact: latency rules them, so they would gain little.
constexpr std::size_t least_bytes_to_compress = 128 << 10;

// What a buffer holds on this rank.
enum class Holds : std::uint8_t { nothing, one_block, all_blocks };

struct Shape {
  Holds input;
  Holds output;
};

Shape shape_of(Collective collective, bool is_root) {
  const Holds one = Holds::one_block;
  const Holds all = Holds::all_blocks;
  const auto at_root = [&](Holds holds) { return is_root ? holds : Holds::nothing; };
  switch (collective) {
    case Collective::all_reduce: return {one, one};
    case Collective::reduce: return {one, at_root(one)};
    case Collective::broadcast: return {at_root(one), one};
    case Collective::all_gather: return {one, all};
    case Collective::reduce_scatter: return {all, one};
    case Collective::all_to_all: return {all, all};
    case Collective::gather: return {one, at_root(all)};
    case Collective::scatter: return {at_root(all), one};
    case Collective::barrier: break;
  }
  return {Holds::nothing, Holds::nothing};
}

[[noreturn]] void refuse_overlap() {
  fail(BOLTCCL_INVALID_ARGUMENT,
       "the input and the output overlap; in place, they must be the same buffer, or one must be "
       "this rank's block of the other");
}

[[gnu::noinline]] void choose_user_op(boltccl_comm& comm, boltccl_op_t op,
                                      engine::CollectivePart& part) {
  const std::lock_guard lock(comm.mutex);
  const auto found = comm.user_ops.find(op);
  if (found == comm.user_ops.end()) {
    fail(BOLTCCL_INVALID_ARGUMENT, "{} is not an operation of this communicator", op);
  }
  part.reduction.user = found->second;
  part.call.value_bytes *= found->second.width;
  part.call.rank_order = true;
  if (part.call.value_bytes > engine::UserOp::largest_value) {
    fail(BOLTCCL_INVALID_ARGUMENT, "a value of this operation has {} bytes, past the limit of {}",
         part.call.value_bytes, engine::UserOp::largest_value);
  }
}

// Partial results travel in the element type, which would spoil these: it has too little range for
// the sum behind an average, and fp8 too little precision for anything.
bool needs_one_fold(boltccl_type_t type, boltccl_op_t op) {
  if (type == BOLTCCL_FLOAT8_E4M3 || type == BOLTCCL_FLOAT8_E5M2) return true;
  return op == BOLTCCL_AVERAGE && (type <= BOLTCCL_UINT64 || type == BOLTCCL_FLOAT16);
}

// Returns the operation as the digest knows it.
boltccl_op_t choose_reduction(boltccl_comm& comm, boltccl_type_t type, boltccl_op_t op,
                              engine::CollectivePart& part) {
  part.reduction.type = type;
  part.call.value_bytes = element_bytes(type);
  if (engine::is_builtin(op)) [[likely]] {
    part.reduction.kernel = comm.folds[type][op];
    if (part.reduction.kernel == nullptr) {
      fail(BOLTCCL_INVALID_ARGUMENT, "{} has no {}", engine::types.at(type).name,
           engine::op_names.at(op));
    }
    part.call.rank_order = comm.rank_order || needs_one_fold(type, op);
    return op;
  }
  choose_user_op(comm, op, part);
  return engine::user_op;
}

std::size_t block_bytes(std::size_t count, const Arguments& arguments,
                        const engine::CollectivePart& part) {
  const std::size_t width = part.reduction.user.width;
  if (width > 1 && count % width != 0) [[unlikely]] {
    fail(BOLTCCL_INVALID_ARGUMENT, "a count of {} is not a multiple of the operation's width, {}",
         count, width);
  }
  return bytes_in(count, element_bytes(arguments.type), "count");
}

// The ranks of a machine share its largest cache. Small calls need not ask how large that is.
bool outgrows_cache(const boltccl_comm& comm, std::size_t bytes) {
  constexpr std::size_t smallest_cache = 8 << 20;
  const std::size_t footprint = bytes * comm.membership.ranks_on_machine;
  return footprint > smallest_cache && footprint > platform::largest_cache_bytes();
}

// Turns an exact all-reduce into a compressed one, where that saves bytes.
[[gnu::noinline]] void compress(const boltccl_comm& comm, const Arguments& arguments,
                                engine::CollectivePart& part) {
  const boltccl_type_t type = arguments.type;
  const boltccl_op_t op = *arguments.op;
  const boltccl_compression_t compression = arguments.compression.value_or(comm.compression);
  if (!is_compression(compression)) {
    fail(BOLTCCL_INVALID_ARGUMENT, "{} is not a kind of compression", compression);
  }
  if (compression == BOLTCCL_COMPRESS_NONE) return;
  if (type < BOLTCCL_FLOAT8_E4M3 || type > BOLTCCL_FLOAT64 ||
      (op != BOLTCCL_SUM && op != BOLTCCL_AVERAGE)) {
    if (!arguments.compression) return;
    fail(BOLTCCL_INVALID_ARGUMENT, "only a sum or average of real floats can be compressed, not {}",
         engine::describe_call(part.digest));
  }
  const kernels::Codec codec = kernels::find_codec(type, compression);
  if (codec.run == nullptr || comm.size == 1) return;
  const std::size_t count = *arguments.count;
  part.digest = engine::digest_of(part.call, type, op, compression);
  part.coding = {codec.run, count, static_cast<std::uint8_t>(element_bytes(type)),
                 op == BOLTCCL_AVERAGE};
  part.call.coded = true;
  part.call.value_bytes = codec.block_bytes;
  part.call.bytes = (count + kernels::Codec::block_elements - 1) / kernels::Codec::block_elements *
                    codec.block_bytes;
}

// All but the lengths.
boltccl_op_t prepare(boltccl_comm& comm, const Arguments& arguments, engine::CollectivePart& part) {
  check_rank(arguments.root, comm.size, "root");
  part.call.collective = arguments.collective;
  part.call.root = arguments.root;
  part.call.uneven = arguments.uneven;
  part.input = static_cast<const std::byte*>(arguments.input);
  part.output = static_cast<std::byte*>(arguments.output);
  return arguments.op ? choose_reduction(comm, arguments.type, *arguments.op, part) : engine::no_op;
}

// Lists the blocks of a buffer, and returns this rank's own.
Block list_blocks(const boltccl_comm& comm, const Arguments& arguments, Holds holds,
                  Arguments::Blocks lists, const engine::CollectivePart& part,
                  std::vector<Block>& blocks) {
  blocks.clear();
  if (holds != Holds::all_blocks) return {};
  given(lists.counts, "counts");
  std::size_t end = 0;
  for (int rank = 0; rank < comm.size; ++rank) {
    const std::size_t offset =
        lists.offsets == nullptr
            ? end
            : bytes_in(lists.offsets[rank], element_bytes(arguments.type), "an offset");
    blocks.push_back({offset, block_bytes(lists.counts[rank], arguments, part)});
    end = offset + blocks.back().bytes;
  }
  return blocks[comm.rank];
}

void check_blocks_apart(const engine::CollectivePart& part, std::size_t rank,
                        std::span<const Block> inputs, std::span<const Block> outputs) {
  const auto in = [&](Block block) {
    return Extent(part.input, block.offset, block.bytes, "input");
  };
  const auto out = [&](Block block) {
    return Extent(part.output, block.offset, block.bytes, "output");
  };
  std::ranges::for_each(inputs, in);
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    const Extent written = out(outputs[index]);
    for (std::size_t earlier = 0; earlier < index; ++earlier) {
      if (!written.overlaps(out(outputs[earlier]))) continue;
      fail(BOLTCCL_INVALID_ARGUMENT, "the output blocks of ranks {} and {} overlap", earlier,
           index);
    }
    for (std::size_t read = 0; read < inputs.size(); ++read) {
      // A buffer of one block holds this rank's.
      const std::size_t read_block = inputs.size() == 1 ? rank : read;
      const std::size_t written_block = outputs.size() == 1 ? rank : index;
      if (part.call.in_place && read_block == written_block) continue;
      if (written.overlaps(in(inputs[read]))) refuse_overlap();
    }
  }
}

}  // namespace

void prepare_even(boltccl_comm& comm, const Arguments& arguments, engine::CollectivePart& part) {
  const boltccl_op_t op = prepare(comm, arguments, part);
  const std::size_t bytes = block_bytes(*arguments.count, arguments, part);
  const Shape shape = shape_of(arguments.collective, arguments.root == comm.rank);
  const auto length = [&](Holds holds) -> std::size_t {
    if (holds == Holds::all_blocks) return bytes_in(bytes, comm.size, "a block's length");
    return holds == Holds::one_block ? bytes : 0;
  };
  const Extent input(part.input, 0, length(shape.input), "input");
  const Extent output(part.output, 0, length(shape.output), "output");
  if (input.overlaps(output)) {
    const std::size_t own = shape.input == shape.output ? 0 : bytes * comm.rank;
    const bool input_is_whole = shape.input == Holds::all_blocks;
    if (input.start + (input_is_whole ? own : 0) != output.start + (input_is_whole ? 0 : own)) {
      refuse_overlap();
    }
    part.call.in_place = true;
  }
  part.call.bytes = bytes;
  part.digest = engine::digest_of(part.call, arguments.type, op);
  part.outgrows_cache = !part.call.in_place && outgrows_cache(comm, input.bytes + output.bytes);
  if (arguments.collective != Collective::all_reduce) return;
  if (arguments.compression || bytes >= least_bytes_to_compress) compress(comm, arguments, part);
}

void prepare_uneven(boltccl_comm& comm, const Arguments& arguments, boltccl_request& request) {
  engine::CollectivePart& part = request.collective;
  const boltccl_op_t op = prepare(comm, arguments, part);
  const Shape shape = shape_of(arguments.collective, arguments.root == comm.rank);
  Block own_input =
      list_blocks(comm, arguments, shape.input, arguments.input_blocks, part, request.input_blocks);
  Block own_output = list_blocks(comm, arguments, shape.output, arguments.output_blocks, part,
                                 request.output_blocks);
  part.call.input_blocks = request.input_blocks;
  part.call.output_blocks = request.output_blocks;

  const std::size_t listed = shape.input == Holds::all_blocks ? own_input.bytes : own_output.bytes;
  part.call.bytes = arguments.count ? block_bytes(*arguments.count, arguments, part) : listed;
  if (shape.input != Holds::all_blocks) own_input.bytes = part.call.bytes;
  if (shape.output != Holds::all_blocks) own_output.bytes = part.call.bytes;
  if (own_input.bytes != own_output.bytes) {
    fail(BOLTCCL_INVALID_ARGUMENT, "rank {} would send itself {} bytes, but receive {}", comm.rank,
         own_input.bytes, own_output.bytes);
  }

  const auto blocks_in = [](Holds holds, std::span<const Block> all, const Block& own) {
    return holds == Holds::one_block ? std::span(&own, 1) : all;
  };
  const auto inputs = blocks_in(shape.input, request.input_blocks, own_input);
  const auto outputs = blocks_in(shape.output, request.output_blocks, own_output);
  part.call.in_place =
      !inputs.empty() && !outputs.empty() &&
      (shape.input == shape.output
           ? part.input == part.output && std::ranges::equal(inputs, outputs)
           : own_input.bytes > 0 && Extent(part.input, own_input.offset, 0, "input").start ==
                                        Extent(part.output, own_output.offset, 0, "output").start);
  check_blocks_apart(part, comm.rank, inputs, outputs);
  part.digest = engine::digest_of(part.call, arguments.type, op);
}

}  // namespace boltccl::api
