// Sums a vector over all ranks, in C++. Run it with: boltccl run -n 4 -- hello_cpp
#include <boltccl/boltccl.hpp>

#include <cstdio>
#include <vector>

int main() {
  try {
    const auto world = boltccl::Communicator::from_environment();
    std::vector<float> values(1024, static_cast<float>(world.rank()));
    world.all_reduce(values);
    std::printf("rank %d: the ranks add up to %g\n", world.rank(), values.back());
  } catch (const boltccl::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
