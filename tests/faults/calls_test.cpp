// What a caller can do about a stall, and what becomes of calls that disagree. Ranks are threads.
#include <atomic>

#include "support/catch.hpp"
#include "troupe.hpp"

namespace boltccl::testing {
namespace {

using namespace std::chrono_literals;
using Data = std::vector<std::uint8_t>;

// Longer than every allowance and window.
constexpr std::size_t large = 3 << 20;

// A rank that only sends may learn of it later.
void expect_mismatch(const std::vector<std::string>& calls, const RankBody& disagree) {
  on_each_link(2, [&](Communicator& world) {
    const std::optional<Error> error = error_of([&] {
      disagree(world);
      world.barrier();
    });
    EXPECT(error && error->code() == BOLTCCL_MISMATCH);
    const std::string text = error->what();
    for (const std::string& call : calls) EXPECT(contains(text.substr(0, text.find('\n')), call));
  });
}

}  // namespace

TEST_CASE("a deadline fails every rank, and says who was awaited") {
  CHECK_NOTHROW(on_each_link(3, [](Communicator& world) {
    if (world.rank() == 0) world.set_deadline(50ms);
    std::array word = {0};
    EXPECT_ERROR(BOLTCCL_TIMED_OUT,
                 "rank 0 passed its deadline of 0.05 s in a send or receive, waiting for rank 1",
                 world.receive(word, (world.rank() + 1) % 3));
  }));
}

TEST_CASE("a wait that gives up leaves the call running") {
  CHECK_NOTHROW(on_each_link(2, [](Communicator& world) {
    std::array value = {world.rank() + 1};
    if (world.rank() == 1) world.receive({}, 0);
    Request request = world.async().all_reduce(value);
    if (world.rank() == 0) {
      EXPECT(!request.wait_for(0s) && !request.wait_for(30ms));
      world.send({}, 1);
    }
    EXPECT(request.wait_for(1h) && value[0] == 3);
  }));
}

TEST_CASE("an abort ends blocked calls, and data that was under way then touches no buffer") {
  CHECK_NOTHROW(on_each_link(3, [](Communicator& world) {
    const Communicator doomed = world.duplicate();
    const Data poison(large, 0x6b);
    Data reduced(large);
    Data received(large);
    const auto work = [&] {
      while (true) {
        Request request = doomed.async().send_receive(poison, (world.rank() + 1) % 3, received,
                                                      (world.rank() + 2) % 3);
        doomed.all_reduce(reduced);
        request.wait();
      }
    };
    run_threads(world.rank() == 1 ? 2 : 1, [&](int thread) {
      if (thread == 0) return EXPECT_ERROR(BOLTCCL_ABORTED, "rank 1 aborted", work());
      const std::uint64_t before = world.counters(0).bytes_received;
      await([&] { return world.counters(0).bytes_received > before + large / 2; });
      doomed.abort();
    });
    reduced = received = Data(large, 0x11);
    check_all_reduce(world, 100'000);  // it comes after all that was left in the links
    EXPECT(reduced == Data(large, 0x11) && received == reduced);
  }));
}

TEST_CASE("ranks that all wait in different calls are shown both") {
  CHECK_NOTHROW(expect_mismatch({"root 0", "root 1"}, [](Communicator& world) {
    Data data(8);
    world.broadcast(data, 1 - world.rank());
  }));
  CHECK_NOTHROW(expect_mismatch({"gather(8 bytes", "broadcast(8 bytes"}, [](Communicator& world) {
    Data own(8);
    Data all(16);
    world.rank() == 0 ? world.gather(own, all, 0) : world.broadcast(own, 0);
  }));
}

TEST_CASE("calls in different orders, or of different lengths or types, are shown both") {
  CHECK_NOTHROW(expect_mismatch({"barrier()", "all_reduce("}, [](Communicator& world) {
    if (world.rank() == 0) world.barrier();
    check_all_reduce(world);
    if (world.rank() == 1) world.barrier();
  }));
  CHECK_NOTHROW(expect_mismatch({"(1 x", "(400000 x"}, [](Communicator& world) {
    check_all_reduce(world, world.rank() == 0 ? 1 : 400'000);
  }));
  CHECK_NOTHROW(expect_mismatch({"x int32", "x float32"}, [](Communicator& world) {
    std::array data = {0};
    world.all_reduce({data.data(), 1, world.rank() == 0 ? BOLTCCL_INT32 : BOLTCCL_FLOAT32});
  }));
}

TEST_CASE("a rank that has gone past the call still shows what it called") {
  for (const bool closes : {false, true}) {
    CHECK_NOTHROW(on_each_link(3, [&](Communicator& world) {
      Communicator trio = world.duplicate();
      Data data(8);
      if (world.rank() == 1) {
        trio.gather(data, {}, 2);
        if (closes) trio.close();
      }
      world.barrier();
      if (world.rank() == 0)
        EXPECT_ERROR(BOLTCCL_MISMATCH, "gather(8 bytes", trio.broadcast(data, 1));
      if (world.rank() == 1 && !closes)
        EXPECT_ERROR(BOLTCCL_MISMATCH, "broadcast(8", trio.barrier());
      world.barrier();
    }));
  }
}

TEST_CASE("a rank that only sent learns of the mismatch when it closes") {
  CHECK_NOTHROW(on_each_link(2, [](Communicator& world) {
    Communicator pair = world.duplicate();
    Data data(8);
    pair.broadcast(data, world.rank());
    world.barrier();
    EXPECT_ERROR(BOLTCCL_MISMATCH, "root 1", pair.close());
  }));
}

TEST_CASE("messages of random lengths follow each other straight after start-up") {
  CHECK_NOTHROW(on_each_link(2, [](Communicator& world) {
    constexpr int messages = 60;
    const auto message = [](int index) {
      return pattern((index * 7919 << index % 5) % 200'003, index);
    };
    if (world.rank() == 0) {
      for (int index = 0; index <= messages; ++index) {
        const Data data = message(index);
        world.send(data, 1);
      }
      return;
    }
    pause(30ms);
    for (int index = 0; index < messages; ++index) {
      Data data(message(index).size());
      EXPECT(world.receive(data, 0).bytes == data.size() && data == message(index));
    }
    Data too_short(message(messages).size() - 1);
    EXPECT_ERROR(BOLTCCL_TRUNCATED, "had room for only", world.receive(too_short, 0));
  }));
}

TEST_CASE("counters and the report show who is waiting for whom") {
  CHECK_NOTHROW(on_each_link(3, [](Communicator& world) {
    Data data(10'000);
    if (world.rank() == 0) {
      world.receive(data, 1);
      const LinkCounters counted = world.counters(1);
      EXPECT(counted.bytes_received == data.size() && counted.messages_received > 0);
      EXPECT(counted.seconds_waited > 0 && world.counters(2).seconds_waited == 0);
    } else if (world.rank() == 1) {
      await([&] {
        const std::string report = world.report();
        return contains(report, "is in a send or receive, waiting for rank 1\n") &&
               contains(report, "last calls: receive(10000 bytes, rank 1, tag 0)") &&
               contains(report, "is in collective 1, barrier(), waiting for rank") &&
               report.find("waited 0.000") > report.find("rank 2 by");
      });
      world.send(data, 0);
      EXPECT(world.counters(0).bytes_sent == data.size() && world.counters(2).bytes_sent == 0);
    }
    if (world.rank() == 0) world.send({}, 1);
    if (world.rank() == 1) world.receive({}, 0);
    world.barrier();
  }));
}

}  // namespace boltccl::testing
