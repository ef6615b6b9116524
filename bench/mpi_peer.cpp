// Times whichever MPI it is built with. Start it with that MPI's launcher.
#include <mpi.h>

#include <bit>
#include <cstdint>
#include <exception>
#include <limits>
#include <stdexcept>

#include "peer.hpp"

namespace {

using boltccl::timing::Call;
using boltccl::timing::Kind;

// MPI has no bfloat16, so its users add an operation of their own. The compiler vectorises this.
// NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature
void add_bfloat16(void* next, void* sums, int* count, MPI_Datatype* /*type*/) {
  const auto widen = [](std::uint32_t bits) { return std::bit_cast<float>(bits << 16); };
  const auto* in = static_cast<const std::uint16_t*>(next);
  auto* out = static_cast<std::uint16_t*>(sums);
  for (int i = 0, end = *count; i < end; ++i) {
    const auto bits = std::bit_cast<std::uint32_t>(widen(in[i]) + widen(out[i]));
    out[i] = static_cast<std::uint16_t>((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
  }
}

// MPI's default error handler ends the job, so no result needs checking.
class Mpi final : public boltccl::bench::Peer {
 public:
  Mpi() {
    MPI_Init(nullptr, nullptr);
    MPI_Op_create(add_bfloat16, 1, &bfloat16_sum_);
  }
  ~Mpi() override {
    if (std::uncaught_exceptions() > 0) return;  // what follows would wait for the other ranks
    MPI_Op_free(&bfloat16_sum_);
    if (group_ != MPI_COMM_NULL) MPI_Comm_free(&group_);
    MPI_Finalize();
  }

  [[nodiscard]] int rank() const override { return ask(MPI_Comm_rank, comm_); }
  [[nodiscard]] int size() const override { return ask(MPI_Comm_size, comm_); }
  [[nodiscard]] bool result_leads() const override { return true; }
  void barrier() override { MPI_Barrier(world_); }
  void agree(std::span<double> times) override {
    MPI_Allreduce(MPI_IN_PLACE, times.data(), count_of(times.size()), MPI_DOUBLE, MPI_MAX, world_);
  }

  void arrange(boltccl::bench::Arrangement arrangement) override {
    if (arrangement.split && group_ == MPI_COMM_NULL) {
      const boltccl::bench::Split split(ask(MPI_Comm_rank, world_), ask(MPI_Comm_size, world_));
      MPI_Comm_split(world_, split.color, split.key, &group_);
    }
    comm_ = arrangement.split ? group_ : world_;
    blocking_ = arrangement.blocking;
  }

  void call(const Call& c) override {
    const int n = count_of(c.count);
    const int root = c.seat.root;
    const bool is_bfloat16 = c.input.type == BOLTCCL_BFLOAT16;
    MPI_Datatype wide = c.input.type == BOLTCCL_FLOAT32 ? MPI_FLOAT : MPI_INT;
    MPI_Datatype type = is_bfloat16 ? MPI_UINT16_T : wide;
    MPI_Op sum = is_bfloat16 ? bfloat16_sum_ : MPI_SUM;
    const bool holds_both = c.in_place && c.input.count > 0 && c.output.count > 0;
    const void* in = holds_both ? MPI_IN_PLACE : c.input.data;
    void* out = c.output.data;
    switch (c.kind) {
      case Kind::all_reduce: return run(MPI_Allreduce, MPI_Iallreduce, in, out, n, type, sum);
      case Kind::all_gather: return run(MPI_Allgather, MPI_Iallgather, in, n, type, out, n, type);
      case Kind::broadcast: return run(MPI_Bcast, MPI_Ibcast, out, n, type, root);
      case Kind::reduce: return run(MPI_Reduce, MPI_Ireduce, in, out, n, type, sum, root);
      case Kind::reduce_scatter:
        return run(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, in, out, n, type, sum);
      case Kind::all_to_all: return run(MPI_Alltoall, MPI_Ialltoall, in, n, type, out, n, type);
      case Kind::gather: return run(MPI_Gather, MPI_Igather, in, n, type, out, n, type, root);
      case Kind::scatter:
        return run(MPI_Scatter, MPI_Iscatter, c.input.data, n, type,
                   holds_both ? MPI_IN_PLACE : out, n, type, root);
      case Kind::barrier: return run(MPI_Barrier, MPI_Ibarrier);
      case Kind::send_receive: return exchange(c, n, type);
    }
  }

 private:
  static int count_of(std::size_t count) {
    if (count > std::numeric_limits<int>::max()) throw std::length_error("too large for MPI");
    return static_cast<int>(count);
  }

  static int ask(int (*query)(MPI_Comm, int*), MPI_Comm comm) {
    int answer = 0;
    query(comm, &answer);
    return answer;
  }

  void run(auto block, auto start, auto... arguments) const {
    if (blocking_) {
      block(arguments..., comm_);
    } else {
      MPI_Request request = MPI_REQUEST_NULL;
      start(arguments..., comm_, &request);
      // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it does not know every call
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
  }

  void exchange(const Call& c, int count, MPI_Datatype type) const {
    if (blocking_) {
      MPI_Sendrecv(c.input.data, count, type, c.seat.next(), 0, c.output.data, count, type,
                   c.seat.previous(), 0, comm_, MPI_STATUS_IGNORE);
    } else {
      std::array<MPI_Request, 2> requests{};
      MPI_Irecv(c.output.data, count, type, c.seat.previous(), 0, comm_, &requests.front());
      MPI_Isend(c.input.data, count, type, c.seat.next(), 0, comm_, &requests.back());
      for (MPI_Request& request : requests) MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
  }

  MPI_Comm world_ = MPI_COMM_WORLD;
  MPI_Comm group_ = MPI_COMM_NULL;
  MPI_Comm comm_ = world_;
  MPI_Op bfloat16_sum_ = MPI_OP_NULL;
  bool blocking_ = true;
};

}  // namespace

int main(int argc, char** argv) {
  return boltccl::bench::time_peer({argv, argv + argc}, [] { return std::make_unique<Mpi>(); });
}
