// Carries on through a kill: rank 0 dies in step 3, and the others finish without it.
//
//   boltccl run -n 4 --keep-going -- build/bin/recover
#include <boltccl/boltccl.hpp>

#include <array>
#include <csignal>
#include <cstdio>

int main() try {
  auto world = boltccl::Communicator::from_environment();
  const int first_rank = world.rank();

  for (std::array step = {0}; step[0] < 6;) {
    if (first_rank == 0 && step[0] == 3) static_cast<void>(std::raise(SIGKILL));
    try {
      std::array present = {1};
      world.all_reduce(present);
      if (world.rank() == 0) std::printf("step %d: %d ranks\n", step[0], present[0]);
      static_cast<void>(std::fflush(stdout));
      ++step[0];
    } catch (const boltccl::Error& error) {
      if (error.code() != BOLTCCL_PEER_LOST && error.code() != BOLTCCL_LINK_FAILED) throw;
      world = world.shrink();
      // A call can succeed on some ranks and fail on others, so agree on where to resume.
      world.all_reduce(step, boltccl::Op::min);
      if (world.rank() == 0) std::printf("recovered from: %s\n", error.what());
    }
  }
} catch (const boltccl::Error& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 1;
}
