// A rank that shows what the library costs beyond time. Start it with `boltccl run`.
//
//   footprint          joins, passes a barrier and leaves, so that start-up can be timed
//   footprint BYTES    runs each collective on BYTES, and prints the most memory that any rank
//                      gained from before it joined; shared pages count in each rank that uses them
#include <boltccl/boltccl.hpp>

#include <cstdint>
#include <iostream>
#include <span>
#include <string>
#include <vector>

#include "platform/process.hpp"

namespace {

void run_every_collective(const boltccl::Communicator& world, std::span<float> in,
                          std::span<float> out) {
  const int ranks = world.size();
  const std::size_t block = in.size() / static_cast<std::size_t>(ranks);
  in = in.first(block * static_cast<std::size_t>(ranks));
  out = out.first(in.size());
  world.all_reduce(in, out);
  world.all_reduce(out);
  world.all_gather(in.first(block), out);
  world.reduce_scatter(in, out.first(block));
  world.all_to_all(in, out);
  world.all_to_all(out, out);
  for (int root = 0; root < ranks; ++root) {
    world.broadcast(out, root);
    world.reduce(in, out, root);
    world.gather(in.first(block), out, root);
    world.scatter(in, out.first(block), root);
  }
  world.send_receive(in, (world.rank() + 1) % ranks, out, (world.rank() + ranks - 1) % ranks);
}

void report_memory(std::size_t bytes) {
  std::vector<float> in(bytes / sizeof(float), 1);
  std::vector<float> out(in.size(), 1);
  const std::size_t before = boltccl::platform::peak_resident_bytes();
  const auto world = boltccl::Communicator::from_environment();
  run_every_collective(world, in, out);
  std::uint64_t gained = boltccl::platform::peak_resident_bytes() - before;
  world.all_reduce(std::span(&gained, 1), boltccl::Op::max);
  if (world.rank() == 0) std::cout << gained << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 1) {
    report_memory(std::stoull(argv[1]));
  } else {
    boltccl::Communicator::from_environment().barrier();
  }
} catch (const std::exception& error) {
  std::cerr << argv[0] << ": " << error.what() << '\n';
  return 1;
}
