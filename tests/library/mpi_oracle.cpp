// Makes random calls under mpirun, and holds each result against MPI's.
#include <fmt/core.h>
#include <mpi.h>

#include <algorithm>
#include <array>

#include "support/expect.hpp"
#include "support/random_program.hpp"

namespace {

using namespace boltccl;
using namespace boltccl::testing;
using Kind = RandomCall::Kind;

MPI_Datatype type_in_mpi(boltccl_type_t type) {
  switch (type) {
    case BOLTCCL_INT8: return MPI_INT8_T;
    case BOLTCCL_UINT8: return MPI_UINT8_T;
    case BOLTCCL_INT16: return MPI_INT16_T;
    case BOLTCCL_UINT16: return MPI_UINT16_T;
    case BOLTCCL_INT32: return MPI_INT32_T;
    case BOLTCCL_UINT32: return MPI_UINT32_T;
    case BOLTCCL_INT64: return MPI_INT64_T;
    case BOLTCCL_UINT64: return MPI_UINT64_T;
    case BOLTCCL_FLOAT32: return MPI_FLOAT;
    case BOLTCCL_FLOAT64: return MPI_DOUBLE;
    case BOLTCCL_COMPLEX64: return MPI_C_FLOAT_COMPLEX;
    default: return MPI_DATATYPE_NULL;
  }
}

bool mpi_offers(const RandomCall& call) {
  return !call.reduces() || (!call.user_op && call.op != BOLTCCL_AVERAGE &&
                             type_in_mpi(call.type) != MPI_DATATYPE_NULL);
}

// A buffer as MPI takes it, in bytes.
struct View {
  View(const RandomCall& call, const RandomCall::Buffer& buffer, std::vector<std::byte>& memory)
      : data(memory.data() + buffer.start) {
    for (std::size_t i = 0; i < buffer.counts.size(); ++i) {
      counts.push_back(static_cast<int>(buffer.counts[i] * call.element_bytes()));
      offsets.push_back(static_cast<int>(buffer.offsets[i] * call.element_bytes()));
    }
  }

  std::byte* data;
  std::vector<int> counts;
  std::vector<int> offsets;
};

// MPI needs its elements aligned, and the blocks of a reduce-scatter packed.
void reduce_by_mpi(const RandomCall& call, const View& in, const View& out, MPI_Comm comm) {
  std::vector<std::byte> packed;
  for (std::size_t i = 0; i < in.counts.size(); ++i) {
    packed.insert(packed.end(), in.data + in.offsets[i], in.data + in.offsets[i] + in.counts[i]);
  }
  packed.emplace_back();
  std::vector<std::byte> result(call.output.bytes + 1);
  const std::vector<int> counts(call.input.counts.begin(), call.input.counts.end());
  MPI_Datatype type = type_in_mpi(call.type);
  MPI_Op op = std::array<MPI_Op, 4>{MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX}.at(call.op);
  if (call.kind == Kind::all_reduce) {
    MPI_Allreduce(packed.data(), result.data(), counts[0], type, op, comm);
  } else if (call.kind == Kind::reduce) {
    MPI_Reduce(packed.data(), result.data(), counts[0], type, op, call.root, comm);
  } else {
    MPI_Reduce_scatter(packed.data(), result.data(), counts.data(), type, op, comm);
  }
  std::copy_n(result.data(), call.output.bytes, out.data);
}

// Replaces the reference's answer.
void ask_mpi(RandomCall& call, MPI_Comm comm) {
  call.expected = call.memory;
  const View in(call, call.input, call.memory);
  const View out(call, call.output, call.expected);
  if (call.reduces()) return reduce_by_mpi(call, in, out, comm);
  if (call.kind == Kind::broadcast) {
    std::copy_n(in.data, call.input.bytes, out.data);
    MPI_Bcast(out.data, out.counts[0], MPI_BYTE, call.root, comm);
  } else if (call.kind == Kind::all_gather) {
    MPI_Allgatherv(in.data, in.counts[0], MPI_BYTE, out.data, out.counts.data(), out.offsets.data(),
                   MPI_BYTE, comm);
  } else if (call.kind == Kind::all_to_all) {
    MPI_Alltoallv(in.data, in.counts.data(), in.offsets.data(), MPI_BYTE, out.data,
                  out.counts.data(), out.offsets.data(), MPI_BYTE, comm);
  } else if (call.kind == Kind::gather) {
    MPI_Gatherv(in.data, in.counts[0], MPI_BYTE, out.data, out.counts.data(), out.offsets.data(),
                MPI_BYTE, call.root, comm);
  } else if (call.kind == Kind::scatter) {
    MPI_Scatterv(in.data, in.counts.data(), in.offsets.data(), MPI_BYTE, out.data, out.counts[0],
                 MPI_BYTE, call.root, comm);
  }
}

std::pair<int, int> place_in(MPI_Comm comm) {
  std::pair<int, int> place;
  MPI_Comm_rank(comm, &place.first);
  MPI_Comm_size(comm, &place.second);
  return place;
}

void compare(const Communicator& ours, MPI_Comm theirs, std::uint64_t seed, int calls) {
  EXPECT(place_in(theirs) == std::pair(ours.rank(), ours.size()));
  const CallLimits limits{.largest_bytes = 1 << 20, .exact_floats = true, .point_to_point = false};
  for (Dice dice(seed); calls > 0;) {
    RandomCall call(dice.seed(), ours.rank(), ours.size(), limits);
    if (!mpi_offers(call)) continue;
    ask_mpi(call, theirs);
    call.start(ours.handle(), nullptr);
    call.finish(ours.handle());
    --calls;
  }
}

void compare_all() {
  const auto [rank, size] = place_in(MPI_COMM_WORLD);
  const auto world = Communicator::from_environment();
  compare(world, MPI_COMM_WORLD, 1, 150);

  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
  compare(*world.split(rank % 2, -rank), half, 2, 50);
  MPI_Comm_free(&half);

  const auto all_gather = [](std::span<const std::byte> mine, std::span<std::byte> all) {
    const auto bytes = static_cast<int>(mine.size());
    MPI_Allgather(mine.data(), bytes, MPI_BYTE, all.data(), bytes, MPI_BYTE, MPI_COMM_WORLD);
  };
  compare(Communicator(all_gather, rank, size, {.transport = "tcp"}), MPI_COMM_WORLD, 3, 100);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  try {
    compare_all();
  } catch (const std::exception& error) {
    fmt::print(stderr, "mpi_oracle: {}\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  return MPI_Finalize();
}
