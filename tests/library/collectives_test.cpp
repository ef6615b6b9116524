#include <algorithm>
#include <atomic>
#include <cstring>

#include "harness.hpp"
#include "support/random_program.hpp"
#include "support/usage.hpp"

namespace boltccl::testing {
namespace {

// Repeats every 251 bytes, a period that no piece or shard shares.
constexpr std::size_t period = 251 << 12;

void fill(std::span<std::uint8_t> data, int factor) {
  for (std::size_t i = 0; i < period; ++i) data[i] = static_cast<std::uint8_t>(i % 251 * factor);
  for (std::size_t done = period; done < data.size(); done += period) {
    std::memcpy(&data[done], data.data(), std::min(period, data.size() - done));
  }
}

bool is_filled(std::span<const std::uint8_t> data, int factor) {
  std::vector<std::uint8_t> first(period);
  fill(first, factor);
  return std::memcmp(data.data(), first.data(), period) == 0 &&
         std::memcmp(data.data(), &data[period], data.size() - period) == 0;
}

}  // namespace

TEST_CASE("random programs give the reference's bits on 1 to 8 ranks") {
  std::uint64_t seed = 0;
  for (const char* transport : transports) {
    for (int size = 1; size <= 8; ++size) {
      ++seed;
      on_ranks(size, {.transport = transport}, [&](auto& world) {
        run_random_program(world, seed, size <= 5 && !sanitized ? 200 : 50);
      });
    }
  }
}

TEST_CASE("so does each forced algorithm") {
  std::uint64_t seed = 100;
  for (const char* transport : transports) {
    for (const char* algorithm : {"one_shot", "two_shot"}) {
      for (const int size : {2, 3, 5}) {
        ++seed;
        on_ranks(size, {.transport = transport, .algorithm = algorithm},
                 [&](auto& world) { run_random_program(world, seed, 80); });
      }
    }
  }
}

TEST_CASE("so do 16 ranks") {
  on_ranks(16, {},
           [](auto& world) { run_random_program(world, 16, 40, {.largest_bytes = 1 << 20}); });
}

TEST_CASE("a forced algorithm shows in the description") {
  on_ranks(3, {.algorithm = "all_reduce=two_shot"}, [](Communicator& world) {
    const std::string_view text = world.describe();
    const std::size_t start = text.find("all_reduce");
    const std::string_view rows = text.substr(start, text.find("\nreduce") - start);
    EXPECT(contains(text, "): shm\n"));
    EXPECT(contains(rows, "two_shot") && !contains(rows, "one_shot"));
  });
}

TEST_CASE("no rank leaves a barrier before the last has entered") {
  std::atomic<int> entered = 0;
  on_ranks(4, {}, [&](Communicator& world) {
    for (int round = 1; round <= 4; ++round) {
      if (world.rank() == round - 1) pause(std::chrono::milliseconds(15));
      ++entered;
      world.barrier();
      EXPECT(entered >= 4 * round);
    }
  });
}

TEST_CASE("buffers may be longer than 2^31 bytes", "[huge]") {
  constexpr std::size_t bytes = (std::size_t{1} << 31) + 4099;
  if (sanitized) return skip("too slow under a sanitizer");
  if (available_bytes().value_or(3 * bytes) < 3 * bytes) return skip("needs 6 GiB of free memory");
  std::array<std::vector<std::uint8_t>, 2> buffers;
  on_each_transport(2, [&](Communicator& world) {
    std::vector<std::uint8_t>& data = buffers.at(world.rank());
    data.resize(bytes);
    fill(data, world.rank() + 1);
    world.all_reduce(data);
    EXPECT(is_filled(data, 3));

    if (world.rank() == 1) fill(data, 5);
    world.broadcast(data, 1);
    if (world.rank() == 0) {
      EXPECT(is_filled(data, 5));
      fill(data, 7);
      world.send(data, 1);
    } else {
      EXPECT(world.receive(data, 0).bytes == bytes);
      EXPECT(is_filled(data, 7));
    }
  });
}

}  // namespace boltccl::testing
