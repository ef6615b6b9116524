// until_fault COUNT: all-reduces COUNT new elements again and again, until a call fails. Unlike the
// benchmark it checks every call, so a wrong result cannot hide behind the error that follows it.
#include <boltccl/boltccl.hpp>

#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

namespace {

constexpr int exit_error = 1;
constexpr int exit_usage = 2;
constexpr int exit_wrong = 3;
constexpr std::uint32_t rounds_before_ready = 3;

std::uint32_t pattern(std::uint32_t round, std::size_t index) {
  return (round * 2654435761U) ^ static_cast<std::uint32_t>(index * 40503U);
}

bool sums_rightly(const boltccl::Communicator& world, std::vector<std::uint32_t>& values,
                  std::uint32_t round) {
  const auto weight = static_cast<std::uint32_t>(world.rank() + 1);
  const auto all_weights = static_cast<std::uint32_t>(world.size() * (world.size() + 1) / 2);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = weight * pattern(round, i);
  world.all_reduce(values);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] != all_weights * pattern(round, i)) return false;
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) return exit_usage;
  std::vector<std::uint32_t> values(std::stoul(argv[1]));
  const auto world = boltccl::Communicator::from_environment();
  for (std::uint32_t round = 1; sums_rightly(world, values, round); ++round) {
    if (round == rounds_before_ready) std::fputs("ready\n", stderr);
  }
  std::fputs("wrong result\n", stderr);
  return exit_wrong;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return exit_error;
}
