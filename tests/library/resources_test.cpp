#include "allocations.hpp"
#include "harness.hpp"
#include "support/usage.hpp"

namespace boltccl::testing {

TEST_CASE("a repeated call allocates nothing") {
  if (sanitized) return skip("a sanitizer has its own allocator");
  const std::size_t at_start = allocations();
  on_each_transport(3, [](Communicator& world) {
    const std::array<std::size_t, 3> counts = {5, 0, 70};
    std::vector<float> in(100'000);
    std::vector<float> out(in.size());
    const auto few = [](std::vector<float>& data, std::size_t n) {
      return std::span(data).first(n);
    };
    const auto keep_first = make_op<float>(world, [](float a, float /*b*/) { return a; });
    const auto calls = [&] {
      world.all_reduce(few(in, 10));
      world.all_reduce(in, out);
      world.all_reduce(few(in, 10), keep_first);
      world.async().all_reduce(few(in, 1000)).wait();
      world.broadcast(few(in, 100), 1);
      world.all_gather(few(in, counts.at(world.rank())), out, {counts});
      world.all_to_all(few(in, 300), few(out, 300));
      world.send_receive(few(in, 50), (world.rank() + 1) % 3, out, any_source);
      world.barrier();
    };
    // Buffers and pools grow to their working size at first, at moments that vary.
    std::array<std::size_t, 1> grown = {1};
    for (int round = 0; round < 20 && grown[0] > 0; ++round) {
      const std::size_t before = allocations();
      for (int repeat = 0; repeat < 20; ++repeat) calls();
      grown[0] = allocations() - before;
      world.all_reduce(grown);
    }
    EXPECT(grown[0] == 0);
  });
  CHECK(allocations() > at_start);
}

TEST_CASE("calls of ever new lengths do not pile up schedules") {
  if (sanitized) return skip("a sanitizer has its own allocator");
  on_ranks(2, {}, [](Communicator& world) {
    std::vector<std::uint8_t> data(6000);
    std::ptrdiff_t settled = 0;
    for (std::size_t count = 1; count <= data.size(); ++count) {
      world.all_reduce(std::span(data).first(count));
      if (count == 1000) settled = live_allocations();
    }
    EXPECT(live_allocations() < settled + 500);
    world.barrier();
  });
}

TEST_CASE("jobs and communicators leave no descriptors, threads or memory behind") {
  const auto cycles = [](int count) {
    for (int cycle = 0; cycle < count; ++cycle) {
      on_each_transport(3, [](Communicator& world) {
        for (int copies = 0; copies < 5; ++copies) check_all_reduce(world.duplicate(), 20'000);
      });
    }
  };
  cycles(1);
  const int descriptors = open_descriptors();
  const auto threads = running_threads();
  const auto memory = resident_bytes();
  const std::ptrdiff_t blocks = live_allocations();
  cycles(10);
  // The last id's coordinator is cleared away by the next.
  CHECK_NOTHROW(await([&] { return open_descriptors() <= descriptors + 2; }));
  CHECK_NOTHROW(await([&] { return running_threads() <= threads; }));
  CHECK(live_allocations() < blocks + 20);
  if (memory && !sanitized) CHECK(*resident_bytes() < *memory + (8 << 20));
}

TEST_CASE("a long wait leaves the cores idle") {
  for (const char* transport : transports) {
    on_ranks(3, {.transport = transport}, [](Communicator& world) {
      if (world.rank() == 0) return world.barrier();
      Request background = world.rank() == 1 ? world.async().barrier() : Request();
      pause(std::chrono::milliseconds(200));
      const double before = cpu_seconds();
      pause(std::chrono::milliseconds(500));
      EXPECT(cpu_seconds() - before < (sanitized ? 0.2 : 0.05));
      if (world.rank() == 2) world.barrier();
      background.wait();
    });
  }
}

}  // namespace boltccl::testing
