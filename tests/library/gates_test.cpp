// Gated calls, with a thread in the GPU's role; completion callbacks; the interrupt check.
#include <atomic>
#include <thread>

#include "harness.hpp"

namespace boltccl::testing {
namespace {

using namespace std::chrono_literals;

struct Words {
  std::atomic<std::uint64_t> start = 0;
  std::atomic<std::uint64_t> end = 0;
  boltccl_result_t result = -1;

  Gate gate(std::uint64_t value) {
    return {reinterpret_cast<std::uint64_t*>(&start), value, reinterpret_cast<std::uint64_t*>(&end),
            value, &result};
  }
  void await_end(std::uint64_t value) const {
    await([&] { return end >= value; });
  }
};

}  // namespace

TEST_CASE("calls that are queued ahead run as a GPU opens their gates") {
  on_each_transport(3, [](Communicator& world) {
    constexpr int layers = 30;
    Words words;
    std::vector<int> activations(20'000);
    std::vector<Request> requests;
    for (int layer = 1; layer <= layers; ++layer) {
      requests.push_back(world.gated(words.gate(layer)).all_reduce(activations));
    }
    pause(30ms);
    EXPECT(words.end == 0 && !requests[0].test());
    EXPECT(contains(world.report(), "waiting for its gate"));
    run_threads(1, [&](int /*gpu*/) {
      for (int layer = 1; layer <= layers; ++layer) {
        std::ranges::fill(activations, layer * world.rank());
        words.start = layer;
        words.await_end(layer);
        EXPECT(words.result == BOLTCCL_SUCCESS && words.end == words.start);
        EXPECT(std::ranges::count(activations, 3 * layer) == std::ssize(activations));
      }
    });
    for (Request& request : requests) request.wait();
    check_all_reduce(world);
  });
}

TEST_CASE("a closed gate holds up neither messages nor other communicators, and may block a call") {
  on_each_transport(2, [](Communicator& world) {
    const Communicator other = world.duplicate();
    Words words;
    run_threads(2, [&](int thread) {
      if (thread == 0) {
        const Gate gate = words.gate(5);
        EXPECT(boltccl_gate_next(world.handle(), &gate) == BOLTCCL_SUCCESS);
        EXPECT(boltccl_gate_next(world.handle(), &gate) == BOLTCCL_INVALID_ARGUMENT);
        world.barrier();
        EXPECT(words.start == 6 && words.end == 5);
        return;
      }
      words.start = 4;
      pause(20ms);
      check_all_reduce(other, large / 4);
      world.send_receive({}, 1 - world.rank(), {}, 1 - world.rank());
      words.start = 6;
    });
  });
}

TEST_CASE("every failure releases the GPU, though no gate has opened") {
  const std::vector<std::pair<boltccl_result_t, RankBody>> blows = {
      {BOLTCCL_ABORTED, [](Communicator& comm) { comm.abort(); }},
      {BOLTCCL_PEER_CLOSED, [](Communicator& comm) { comm.close(); }},
      {BOLTCCL_ABORTED, [](Communicator& comm) {
         Words words;
         std::array data = {0};
         EXPECT_ERROR(BOLTCCL_ABORTED, "a gated call was refused on rank 1: root is 7",
                      comm.gated(words.gate(1)).broadcast(data, 7).wait());
         EXPECT(words.end == 1 && words.result == BOLTCCL_ABORTED);
       }}};
  for (const auto& blow : blows) {
    on_each_transport(2, [&](Communicator& world) {
      Communicator doomed = world.duplicate();
      if (world.rank() == 1) return world.barrier(), blow.second(doomed);
      Words words;
      std::array requests = {doomed.gated(words.gate(1)).barrier(),
                             doomed.gated(words.gate(2)).barrier()};
      world.barrier();
      words.await_end(2);
      EXPECT(words.result == blow.first);
      for (Request& request : requests) EXPECT_ERROR(blow.first, "rank 1", request.wait());
    });
  }
}

TEST_CASE("destroying a communicator releases its gates") {
  on_ranks(1, {}, [](Communicator& world) {
    Words words;
    Communicator doomed = world.duplicate();
    Request request = doomed.gated(words.gate(1)).barrier();
    const Gate unused = words.gate(2);
    EXPECT(boltccl_gate_next(doomed.handle(), &unused) == BOLTCCL_SUCCESS);
    doomed.close();
    EXPECT(words.end == 2 && words.result == BOLTCCL_ABORTED);
    EXPECT_ERROR(BOLTCCL_ABORTED, "destroyed", request.wait());
  });
}

TEST_CASE("a gated call that C++ refuses releases its gate too") {
  on_ranks(1, {}, [](Communicator& world) {
    Words words;
    std::array<int, 2> input{};
    std::array<int, 1> output{};
    EXPECT_ERROR(BOLTCCL_INVALID_ARGUMENT, "holds 1 elements",
                 world.gated(words.gate(1)).all_reduce(input, output).wait());
    EXPECT(words.end == 1 && words.result == BOLTCCL_ABORTED);
  });
}

TEST_CASE("callbacks report each call once, and may start the next") {
  on_each_transport(2, [](Communicator& world) {
    std::array value = {1};
    std::atomic<int> rounds = 0;
    const std::function<void()> start_round = [&] {
      world.async().all_reduce(value).when_done([&](const Error* error, const Status& /*status*/) {
        if (error == nullptr && rounds + 1 < 10) return ++rounds, start_round();
        rounds = 10;
      });
    };
    start_round();
    await([&] { return rounds == 10; });
    EXPECT(value[0] == 1 << 10);

    std::atomic<int> tag = 0;
    std::array received = {0};
    world.async()
        .receive(received, any_source, any_tag)
        .when_done([&](const Error* /*error*/, const Status& status) { tag = status.tag; });
    world.send(value, 1 - world.rank(), 7);
    await([&] { return tag == 7; });
  });
}

TEST_CASE("a pending call's callback has run, with its error, when destroy returns") {
  on_ranks(1, {}, [](Communicator& world) {
    std::string message;
    Communicator doomed = world.duplicate();
    doomed.async().receive({}, 0).when_done([&](const Error* error, const Status& /*status*/) {
      if (error != nullptr) message = error->what();
    });
    doomed.close();
    EXPECT(contains(message, "destroyed the communicator with calls still pending"));
  });
}

TEST_CASE("the interrupt check ends a blocked call on every rank") {
  std::atomic<int> checks = 0;
  boltccl_set_interrupt_check(
      [](void* count) { return ++*static_cast<std::atomic<int>*>(count) == 0 ? 1 : 0; }, &checks);
  checks = 1;
  on_ranks(2, {}, [&](Communicator& world) {
    world.barrier();
    if (world.rank() == 0) checks = -3;
    EXPECT_ERROR(BOLTCCL_ABORTED, "was interrupted", world.receive({}, 1 - world.rank()));
  });
  boltccl_set_interrupt_check(nullptr, nullptr);
}

}  // namespace boltccl::testing
