// A rank of a ring of four, where ranks 0 and 2 have no cable. Rank 0 prints how they fare alone.
#include <boltccl/boltccl.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

namespace {

std::string outcome_of(auto action) {
  try {
    return action();
  } catch (const boltccl::Error& error) {
    return error.what();
  }
}

}  // namespace

int main() try {
  const auto world = boltccl::Communicator::from_environment();
  const int far = (world.rank() + 2) % 4;

  const std::string sent = outcome_of([&] {
    const std::vector mine(100000, world.rank());
    std::vector theirs(mine.size(), -1);
    world.send_receive(mine, far, theirs, far);
    return fmt::format("got {} by {}", theirs.back(), world.transport(far));
  });
  const std::string grouped = outcome_of([&] {
    const auto group = world.split(world.rank() % 2);
    std::array sum = {10 + world.rank()};
    group->all_reduce(sum);
    return fmt::format("got {} by {}\n{}", sum[0], group->transport(1 - group->rank()),
                       group->describe());
  });
  // Long enough for partial sums, in which these would overflow.
  constexpr boltccl::Float16 forty_thousand{0x78e2};
  std::vector halves(1 << 19, forty_thousand);
  world.all_reduce(halves, boltccl::Op::average);
  if (std::ranges::count(halves, forty_thousand.bits, &boltccl::Float16::bits) !=
      std::ssize(halves)) {
    throw std::runtime_error("the average is wrong");
  }
  std::array sum = {1};
  world.all_reduce(sum);
  if (world.rank() == 0) fmt::print("send: {}\ngroup: {}\nworld: {}\n", sent, grouped, sum[0]);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "far_ranks: {}\n", error.what());
  return 1;
}
