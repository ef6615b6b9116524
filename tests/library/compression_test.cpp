#include <cstdlib>

#include "harness.hpp"
#include "support/lossy_call.hpp"

namespace boltccl::testing {

TEST_CASE("a compressed all-reduce keeps its bound, and gives every rank the same bits") {
  for (const char* algorithm : {"one_shot", "two_shot"}) {
    for (int size = 1; size <= 5; ++size) {
      on_ranks(size, {.transport = transports.at(size % 2), .algorithm = algorithm},
               [](Communicator& world) { check_compressed_sums(world, 2); });
    }
  }
}

TEST_CASE("compression saves the bytes that it should, and only when asked") {
  const auto bytes_for = [](Communicator& world, const std::function<void()>& call) {
    const std::uint64_t before = world.counters(1 - world.rank()).bytes_sent;
    call();
    return world.counters(1 - world.rank()).bytes_sent - before;
  };
  on_ranks(2, {}, [&](Communicator& world) {
    std::vector<float> data(64'000);
    const auto sent_as = [&](Compression form) {
      return bytes_for(world, [&] { world.all_reduce(data, data, form); });
    };
    EXPECT(bytes_for(world, [&] { world.all_reduce(data); }) == 256'000);
    EXPECT(sent_as(Compression::none) == 256'000);
    EXPECT(sent_as(Compression::bf16) == 128'000);
    EXPECT(sent_as(Compression::int8) == 66'000);
  });
  setenv("BOLTCCL_COMPRESSION", "int8", 1);
  on_ranks(2, {}, [&](Communicator& world) {
    std::vector<float> data(64'000);
    std::vector<float> decode_sized(4096);
    std::vector<int> integers(64'000);
    EXPECT(bytes_for(world, [&] { world.all_reduce(data); }) == 66'000);
    EXPECT(bytes_for(world, [&] { world.all_reduce(data, data, Compression::none); }) == 256'000);
    EXPECT(bytes_for(world, [&] { world.all_reduce(data, Op::max); }) == 256'000);
    EXPECT(bytes_for(world, [&] { world.all_reduce(integers); }) == 256'000);
    EXPECT(bytes_for(world, [&] { world.all_reduce(decode_sized); }) == 16'384);
  });
  unsetenv("BOLTCCL_COMPRESSION");
}

TEST_CASE("what cannot be compressed is refused, and ranks must agree on the form") {
  on_ranks(2, {}, [](Communicator& world) {
    std::array floats = {1.0F};
    std::array integers = {1};
    EXPECT_ERROR(BOLTCCL_INVALID_ARGUMENT, "1 x int32",
                 world.all_reduce(integers, integers, Compression::int8));
    EXPECT_ERROR(BOLTCCL_INVALID_ARGUMENT, "only a sum or average",
                 world.all_reduce(floats, floats, Compression::bf16, Op::max));
    EXPECT(boltccl_all_reduce_compressed(floats.data(), floats.data(), 1, BOLTCCL_FLOAT32,
                                         BOLTCCL_SUM, 3, world.handle(),
                                         nullptr) == BOLTCCL_INVALID_ARGUMENT);
    const Compression form = world.rank() == 0 ? Compression::int8 : Compression::none;
    EXPECT_ERROR(BOLTCCL_MISMATCH, "sent as int8", world.all_reduce(floats, floats, form));
  });
}

}  // namespace boltccl::testing
