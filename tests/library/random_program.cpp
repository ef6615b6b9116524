// Runs a random program as one rank of a job that any launcher has started.
#include "support/random_program.hpp"

#include <fmt/core.h>

#include <string>

int main(int argc, char** argv) {
  using namespace boltccl;
  if (argc != 3 && argc != 4) {
    fmt::print(stderr, "usage: random_program SEED CALLS [LARGEST_BYTES]\n");
    return 2;
  }
  try {
    const auto world = Communicator::from_environment();
    testing::CallLimits limits = testing::limits_for(world);
    if (argc == 4) limits.largest_bytes = std::stoull(argv[3]);
    testing::run_random_program(world, std::stoull(argv[1]), std::stoi(argv[2]), limits);
    std::string links;
    for (int peer = 0; peer < world.size(); ++peer)
      links += fmt::format(" {}", world.transport(peer));
    fmt::print("rank {}: all results are right; links:{}\n", world.rank(), links);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "random_program: {}\n", error.what());
    return 1;
  }
}
