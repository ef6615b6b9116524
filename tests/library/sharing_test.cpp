// Communicators that share links: progress, independence, closing and failing.
#include <atomic>
#include <latch>

#include "harness.hpp"
#include "support/random_program.hpp"
#include "support/usage.hpp"

namespace boltccl::testing {
namespace {

using Data = std::vector<std::uint8_t>;
using namespace std::chrono_literals;

// A rank that only sends may finish the wrong call, and learns of it in the next.
void expect_mismatch(const std::string& text, const RankBody& differing_calls) {
  CAPTURE(text);
  for (const int size : {2, 3}) {
    on_each_transport(size, [&](Communicator& world) {
      Communicator copy = world.duplicate();
      EXPECT_ERROR(BOLTCCL_MISMATCH, text, differing_calls(copy), copy.barrier());
      EXPECT_ERROR(BOLTCCL_MISMATCH, "disagree", copy.barrier());
      check_all_reduce(world);
    });
  }
}

}  // namespace

TEST_CASE("background calls go on while their caller stays out of the library") {
  for (const char* transport : transports) {
    for (const std::size_t bytes : {std::size_t{8}, large}) {
      std::atomic<bool> peer_finished = false;
      on_ranks(2, {.transport = transport}, [&](Communicator& world) {
        Data data(bytes, 1);
        Data received(large);
        if (world.rank() == 1) {
          pause(10ms);
          world.all_reduce(data);
          world.all_reduce(data);
          world.send(received, 0);
          peer_finished = true;
        } else {
          std::array requests = {world.async().all_reduce(data), world.async().all_reduce(data),
                                 world.async().receive(received, 1)};
          await([&] { return peer_finished.load(); });
          for (Request& request : requests) request.wait();
        }
        EXPECT(data == Data(bytes, 4));
      });
    }
  }
}

TEST_CASE("different communicators work from different threads at once") {
  on_each_transport(3, [](Communicator& world) {
    const std::array copies = {world.duplicate(), world.duplicate(), world.duplicate()};
    run_threads(3, [&](int index) {
      run_random_program(copies.at(index), 200 + index, 60, {.largest_bytes = 1 << 20});
    });
  });
}

TEST_CASE("a stalled communicator does not block another") {
  on_each_transport(3, [](Communicator& world) {
    const Communicator stalled = world.duplicate();
    Data data = pattern(2 * large, world.rank());
    Request request;
    if (world.rank() != 2) request = stalled.async().broadcast(data, 0);
    for (int round = 0; round < 20; ++round) check_all_reduce(world, round % 10 ? 10 : large / 8);
    if (world.rank() == 2) stalled.broadcast(data, 0);
    request.wait();
    EXPECT(data == pattern(2 * large, 0));
  });
}

TEST_CASE("further communicators, however they are made, open no descriptors") {
  for (const char* transport : transports) {
    const Config config{.transport = transport};
    const UniqueId id = make_unique_id();
    on_ranks(3, config, [&](Communicator& world) {
      world.barrier();
      const int before = open_descriptors();
      world.barrier();
      const Communicator reversed(id, 2 - world.rank(), 3, config);
      const Communicator copy = world.duplicate();
      const auto group = world.split(world.rank() % 2);
      for (const Communicator* comm : {&reversed, &copy, &*group}) check_all_reduce(*comm);
      // The coordinator of the id hangs up in its own time.
      await([&] { return open_descriptors() <= before; });
      world.barrier();
    });
  }
}

TEST_CASE("a split outlives its parent") {
  on_each_transport(4, [](Communicator& world) {
    const auto half = world.split(world.rank() / 2);
    world.close();
    check_all_reduce(*half, large / 8);
  });
}

TEST_CASE("closing delivers what was sent, and fails only calls that need that rank") {
  for (const char* transport : transports) {
    std::latch closed(1);
    on_ranks(3, {.transport = transport}, [&](Communicator& world) {
      const Data sent = pattern(100'000, 1);
      Data data = world.rank() == 2 ? sent : Data(sent.size());
      if (world.rank() == 2) {
        world.broadcast(data, 2);
        for (const int peer : {0, 1}) world.send(sent, peer, 4);
        world.close();
        return closed.count_down();
      }
      closed.wait();
      world.broadcast(data, 2);
      EXPECT(std::exchange(data, Data(sent.size())) == sent);
      EXPECT_ERROR(BOLTCCL_PEER_CLOSED, "rank 2", world.receive(data, 2, 5));
      world.receive(data, 2, 4);
      EXPECT(std::exchange(data, Data(sent.size())) == sent);
      EXPECT_ERROR(BOLTCCL_PEER_CLOSED, "rank 2", world.send(data, 2));
      EXPECT_ERROR(BOLTCCL_PEER_CLOSED, "closed the communicator", world.barrier());
      world.send_receive(sent, 1 - world.rank(), data, any_source);
      EXPECT(data == sent);
    });
  }
}

TEST_CASE("calls that await a rank fail when it closes") {
  on_each_transport(2, [](Communicator& world) {
    if (world.rank() == 1) return pause(20ms);
    Data data(large);
    Data more(large);
    std::array pending = {world.async().all_reduce(data), world.async().send(more, 1),
                          world.async().receive({}, 1), world.async().receive({}, any_source)};
    for (Request& request : pending) EXPECT_ERROR(BOLTCCL_PEER_CLOSED, "closed", request.wait());
  });
}

TEST_CASE("a send that was received succeeds, though the receiver closes at once") {
  on_each_transport(2, [](Communicator& world) {
    if (world.rank() == 1) return static_cast<void>(world.receive({}, 0, 1));
    const Data data(large);
    Request takes_the_allowance = world.async().send(data, 1, 0);
    world.send({}, 1, 1);
    EXPECT_ERROR(BOLTCCL_PEER_CLOSED, "rank 1", takes_the_allowance.wait());
  });
}

TEST_CASE("an abort from another thread releases every rank, and spares other communicators") {
  on_each_transport(3, [](Communicator& world) {
    for (const auto delay : {0ms, 3ms, 30ms}) {
      const Communicator doomed = world.duplicate();
      Data data(large);
      Request receive = doomed.async().receive({}, any_source);
      run_threads(world.rank() == 1 ? 2 : 1, [&](int thread) {
        if (thread == 1) return pause(delay), doomed.abort();
        EXPECT_ERROR(BOLTCCL_ABORTED, "rank 1 aborted", while (true) doomed.all_reduce(data));
      });
      EXPECT_ERROR(BOLTCCL_ABORTED, "rank 1 aborted", receive.wait());
      EXPECT_ERROR(BOLTCCL_ABORTED, "rank 1 aborted", doomed.send(data, 0));
      check_all_reduce(world, large / 8);
    }
  });
}

TEST_CASE("destroying with a call pending aborts it on every rank") {
  on_each_transport(2, [](Communicator& world) {
    Request pending = world.async().receive({}, any_source);
    if (world.rank() == 0) world.close();
    EXPECT_ERROR(BOLTCCL_ABORTED, "calls still pending", pending.wait());
  });
}

TEST_CASE("ranks that make different calls are told how they differ") {
  const auto odd = [](const Communicator& comm) { return comm.rank() == 1; };
  expect_mismatch("all_reduce(11 x float32, sum)", [&](Communicator& comm) {
    std::vector<float> data(odd(comm) ? 11 : 10);
    comm.all_reduce(data);
  });
  expect_mismatch("int32", [&](Communicator& comm) {
    Data data(large);
    comm.all_reduce({data.data(), large / 4, odd(comm) ? BOLTCCL_INT32 : BOLTCCL_FLOAT32});
  });
  expect_mismatch("max", [&](Communicator& comm) {
    Data data(10);
    comm.all_reduce(data, odd(comm) ? Op::max : Op::sum);
  });
  expect_mismatch("barrier()", [&](Communicator& comm) {
    Data data(10);
    odd(comm) ? comm.barrier() : comm.all_reduce(data);
  });
  expect_mismatch("all_gather_v", [&](Communicator& comm) {
    std::vector<std::size_t> counts(comm.size(), 4);
    if (odd(comm)) counts[0] = 5;
    Data own(4);
    Data all(100);
    comm.all_gather(own, all, {counts});
  });
}

TEST_CASE("different roots are found, also where every rank waits or every rank sends") {
  for (const int distance : {0, 1}) {
    for (const std::size_t bytes : {std::size_t{8}, 2 * large}) {
      expect_mismatch("root", [&](Communicator& comm) {
        Data data(bytes);
        comm.broadcast(data, (comm.rank() + distance) % comm.size());
      });
    }
  }
}

TEST_CASE("a call that does not reduce compares bytes, not types") {
  on_ranks(2, {}, [](Communicator& world) {
    Data data = pattern(64, world.rank());
    world.broadcast(world.rank() == 0 ? Output(data.data(), 8, BOLTCCL_FLOAT64) : data, 0);
    EXPECT(data == pattern(64, 0));
  });
}

}  // namespace boltccl::testing
