// Times whichever MPI it is built with. Start it with mpirun.
#include <mpi.h>

#include <exception>
#include <limits>

#include "peer.hpp"

namespace {

int count_of(auto values) {
  if (values.size() > std::numeric_limits<int>::max()) throw std::length_error("too large for MPI");
  return static_cast<int>(values.size());
}

// MPI's default error handler ends the job, so no result needs checking.
class Mpi {
 public:
  Mpi() {
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(world_, &rank_);
    MPI_Comm_size(world_, &size_);
  }
  Mpi(const Mpi&) = delete;
  Mpi& operator=(const Mpi&) = delete;
  ~Mpi() {
    if (std::uncaught_exceptions() == 0) MPI_Finalize();  // it would wait for the other ranks
  }

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  void all_reduce(std::span<float> in, std::span<float> out) const {
    MPI_Allreduce(in.data(), out.data(), count_of(in), MPI_FLOAT, MPI_SUM, world_);
  }
  void all_gather(std::span<float> in, std::span<float> out) const {
    MPI_Allgather(in.data(), count_of(in), MPI_FLOAT, out.data(), count_of(in), MPI_FLOAT, world_);
  }
  void broadcast(std::span<float> data, int root) const {
    MPI_Bcast(data.data(), count_of(data), MPI_FLOAT, root, world_);
  }
  void barrier() const { MPI_Barrier(world_); }
  void keep_slowest(std::span<double> times) const {
    MPI_Allreduce(MPI_IN_PLACE, times.data(), count_of(times), MPI_DOUBLE, MPI_MAX, world_);
  }

 private:
  MPI_Comm world_ = MPI_COMM_WORLD;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace

int main(int argc, char** argv) { return boltccl::bench::time_peer<Mpi>(argc, argv); }
