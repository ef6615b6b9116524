// Links that break, lose or damage messages, between ranks that stay alive.
#include "support/catch.hpp"
#include "table.hpp"
#include "troupe.hpp"

namespace boltccl::testing {
namespace {

using sim::FaultKind;

void hear_of_cable(Troupe& troupe, int index) {
  const sim::Cable& cable = troupe.cluster().spec().cables[index];
  troupe.hear_failure(troupe.cast(), BOLTCCL_LINK_FAILED,
                      {cable.devices[0] + " on host" + std::to_string(cable.hosts[0]),
                       cable.devices[1] + " on host" + std::to_string(cable.hosts[1])});
}

}  // namespace

TEST_CASE("a socket that is closed or reset in the midst of a message fails every rank") {
  const Blow blow = GENERATE(Blow::close, Blow::reset);
  Troupe troupe = Troupe::joined({Fabric::tcp, 4});
  troupe.doom(3, blow, 2, 50);
  troupe.tell(troupe.cast(), work(1, until_failure, 1 << 20));
  troupe.await_blow(3, blow);
  const Reply last = troupe.hear_failure(troupe.cast(), BOLTCCL_LINK_FAILED,
                                         {"rank 2 on host2", "rank 3 on host3", "127.0.0.1:"});
  CHECK(contains(last.text, "found: "));
  troupe.recover();
  CHECK(troupe.run({3}, "links")[0] == "tcp tcp tcp self");
  troupe.finish();
}

TEST_CASE("a lost, repeated, short, stalled or damaged message names its cable on all ranks") {
  const std::vector<sim::Fault> faults = {
      {.kind = FaultKind::peer_death},
      {.kind = FaultKind::one_way},
      {.kind = FaultKind::one_way, .times = 1},
      {.kind = FaultKind::stall},
      {.kind = FaultKind::lose_frame, .times = 1},
      {.kind = FaultKind::corrupt_frame, .times = 1, .value = 3},
      {.kind = FaultKind::corrupt_frame, .value = 3000},
      {.kind = FaultKind::repeat, .times = 1},
  };
  CHECK_NOTHROW(run_threads(static_cast<int>(faults.size()), [&](int index) {
    const bool is_ring = index % 2 == 0;
    Troupe troupe =
        Troupe::joined({is_ring ? Fabric::ring : Fabric::mesh, is_ring ? 4 : 3, short_timeout});
    sim::Fault fault = faults[index];
    fault.cable = fault.host = 1;
    if (!is_ring) fault.cable = 2;
    fault.after = 5;
    troupe.cluster().inject(fault);
    troupe.tell(troupe.cast(), work(index, until_failure, 300'000));
    hear_of_cable(troupe, fault.cable);
    troupe.recover();
    troupe.finish();
  }));
}

TEST_CASE("after a cable is pulled nothing is posted to it, and the ranks re-form round it") {
  for (const bool only_cables : {false, true}) {
    CAPTURE(only_cables);
    CHECK_NOTHROW(on_thunderbolt([&](Fabric fabric) {
      const auto choose = [&](int /*puppet*/, Command& /*command*/, Variables& variables) {
        if (only_cables) variables["BOLTCCL_TRANSPORT"] = "thunderbolt";
      };
      Troupe troupe = Troupe::joined({.fabric = fabric, .adjust = choose});
      troupe.cluster().inject({.kind = FaultKind::unplug, .cable = 0, .host = 0, .after = 20});
      troupe.tell(troupe.cast(), work(1, until_failure, 300'000, 0));
      hear_of_cable(troupe, 0);
      troupe.recover();
      const std::uint64_t posts = troupe.cluster().counters(0).post_calls;
      EXPECT(troupe.run({0}, "links")[0].starts_with(only_cables ? "self none" : "self tcp"));
      troupe.run("program 1 30 100000");
      troupe.recover();
      troupe.finish();
      EXPECT(troupe.cluster().counters(0).post_calls == posts);
    }));
  }
}

TEST_CASE("a cable that dies while the job is idle fails the next call") {
  CHECK_NOTHROW(on_thunderbolt([](Fabric fabric) {
    Troupe troupe = Troupe::joined({fabric, 4, short_timeout});
    troupe.cluster().inject({.kind = FaultKind::peer_death, .cable = 1});
    await([&] {
      pause(std::chrono::milliseconds(200));
      return contains(troupe.run({3}, "report")[0], "rank 3 on host3 has failed");
    });
    troupe.tell(troupe.cast(), "sum 1");
    hear_of_cable(troupe, 1);
    troupe.finish();
  }));
}

TEST_CASE("a rank that is slow to open the communicator learns of a failure that came before") {
  sim::Spec spec = cabling_of(Fabric::mesh, 3);
  spec.unique_names = true;
  spec.first_device = 100;  // the two that are lost stay closed for the rest of this process
  sim::Cluster cluster(spec);
  cluster.enter();
  Table table(3);
  int calls_in_all = 0;
  const auto start = [&](int rank, const std::function<void(int call)>& after) {
    int calls = 0;
    const auto gather = [&](auto mine, auto all) {
      table.gather(rank, mine, all);
      if (rank == 2) after(++calls);
    };
    return Communicator(gather, rank, 3);
  };
  run_threads(3, [&](int rank) { start(rank, [&](int call) { calls_in_all = call; }).barrier(); });

  CHECK_NOTHROW(run_threads(3, [&](int rank) {
    // The last round takes two calls, and each rank opens the communicator just before it.
    const Communicator world = start(rank, [&](int call) {
      if (call != calls_in_all - 2) return;
      pause(std::chrono::milliseconds(200));
      cluster.inject({.kind = FaultKind::unplug, .cable = 0});
      pause(std::chrono::milliseconds(1000));
    });
    world.set_deadline(Seconds(20));
    const auto error = error_of([&] { world.receive({}, (rank + 1) % 3); });
    table.gather(rank, {}, {});  // closing would tell it too
    EXPECT(error && error->code() == BOLTCCL_LINK_FAILED);
  }));
}

TEST_CASE("a lost cable spares the communicators that do not use it") {
  Troupe troupe = Troupe::joined({Fabric::mesh, 4});
  troupe.tell({0, 2}, "split 0");
  troupe.tell({1, 3}, "split 1");
  troupe.hear_success(troupe.cast());
  troupe.cluster().inject({.kind = FaultKind::unplug, .cable = 0});
  troupe.tell(troupe.cast(), work(1, until_failure));
  hear_of_cable(troupe, 0);
  troupe.run("swap");
  CHECK_NOTHROW(troupe.run("sum 1 100000"));
  troupe.finish();
}

}  // namespace boltccl::testing
