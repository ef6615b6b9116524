// Ranks that die or leave. No timeout could help here: it is eleven days.
#include <csignal>

#include "support/catch.hpp"
#include "support/random_call.hpp"
#include "troupe.hpp"

namespace boltccl::testing {
namespace {

// Each job loses one rank after another, shrinking in between. Five turns take in every rank.
void kill_inside_each_call(int turn) {
  constexpr int kinds = static_cast<int>(RandomCall::Kind::shift) + 1;
  CHECK_NOTHROW(on_each_fabric([&](Fabric fabric) {
    for (int kind = 0; kind < kinds;) {
      Troupe troupe = Troupe::joined({fabric, 5});
      for (; kind < kinds && troupe.cast().size() > 1; ++kind) {
        const int victim =
            troupe.cast()[(turn + kind + static_cast<int>(fabric)) % troupe.cast().size()];
        troupe.doom(victim, Blow::kill, 2, 5 * kind);
        troupe.tell(troupe.cast(), work(kind, until_failure, 100'000, kind));
        troupe.await_blow(victim, Blow::kill);
        const std::string name = troupe.lose(victim);
        troupe.hear_failure(troupe.cast(), BOLTCCL_PEER_LOST, {name + " died"});
        troupe.recover();
      }
      troupe.finish();
    }
  }));
}

}  // namespace

TEST_CASE("a rank that is killed inside any kind of call is named by every survivor") {
  kill_inside_each_call(0);
}

TEST_CASE("so is each of the other ranks", "[.][long]") {
  kill_inside_each_call(GENERATE(1, 2, 3, 4));
}

TEST_CASE("SIGTERM ends a rank that is blocked in a call") {
  CHECK_NOTHROW(on_each_fabric([](Fabric fabric) {
    Troupe troupe = Troupe::joined({fabric, 2});
    troupe.tell({0}, "receive 1");
    await([&] { return contains(troupe.run({1}, "report")[0], "waiting for rank 1"); });
    troupe.process(0).signal(SIGTERM);
    EXPECT(troupe.process(0).finish().status == 128 + SIGTERM);
  }));
}

TEST_CASE("a death fails ranks that were not talking to it, and later calls, with evidence") {
  CHECK_NOTHROW(on_each_fabric([](Fabric fabric) {
    Troupe troupe = Troupe::joined({fabric, 4});
    troupe.run("sum 5 5");
    troupe.tell({0}, "receive 1");
    await([&] { return contains(troupe.run({3}, "report")[0], "waiting for rank 1"); });
    const std::string name = troupe.kill(2);
    const std::string text = troupe.hear_failure({0}, BOLTCCL_PEER_LOST, {name + " died"}).text;
    EXPECT(contains(text, "rank 0 was in a send or receive, waiting for rank 1"));
    EXPECT(contains(text, "all_reduce(5 x uint64, sum) 2 times, receive(0 bytes, rank 1, tag 0)"));
    EXPECT(contains(text, "\n  rank 3 by "));
    troupe.tell(troupe.cast(), "sum 1");
    troupe.hear_failure(troupe.cast(), BOLTCCL_PEER_LOST, {name + " died"});
    troupe.finish();
  }));
}

TEST_CASE("a rank that exits is named, and one that closes first is no fault") {
  CHECK_NOTHROW(on_each_fabric([](Fabric fabric) {
    Troupe troupe = Troupe::joined({fabric, 4});
    troupe.tell({3}, "exit");
    const std::string name = troupe.lose(3);
    troupe.tell(troupe.cast(), "sum 1");
    troupe.hear_failure(troupe.cast(), BOLTCCL_PEER_LOST, {name + " exited"});
    troupe.recover();

    troupe.run({0}, "listen");
    troupe.run({0}, "destroy");
    troupe.kill(0);
    troupe.run("listen");
    troupe.finish();
  }));
}

TEST_CASE("a forked child cannot use the communicator, harms nothing, and hides no death") {
  CHECK_NOTHROW(on_each_fabric([](Fabric fabric) {
    Troupe troupe = Troupe::joined({fabric, 3});
    troupe.run({1}, "fork");
    troupe.run("sum 1 100000");
    const std::string name = troupe.kill(1);
    troupe.tell(troupe.cast(), "sum 1");
    troupe.hear_failure(troupe.cast(), BOLTCCL_PEER_LOST, {name + " died"});
    troupe.finish();
  }));
}

TEST_CASE("one side can close with a receive posted, and restart, ten times over") {
  CHECK_NOTHROW(on_fabrics({Fabric::shm, Fabric::tcp, Fabric::mesh}, [](Fabric fabric) {
    Troupe troupe({fabric, 2});
    for (int round = 0; round < 10; ++round) {
      troupe.begin_joining({0, 1});
      troupe.hear_success({0, 1});
      troupe.run("sum 50000");
      troupe.run({1}, "post 0");
      troupe.run("destroy");
      troupe.run("audit");
      EXPECT(fabric != Fabric::mesh || troupe.cluster().live_objects().total() == 0);
      troupe.restart(1);
    }
    troupe.finish();
  }));
}

TEST_CASE("a callback may exit") {
  CHECK_NOTHROW([] {
    Troupe troupe = Troupe::joined({Fabric::shm, 2});
    troupe.run({0}, "dawdle 1");
    troupe.run({1}, "send 1");
    troupe.tell({1}, "receive 0");
    troupe.hear_failure({1}, BOLTCCL_PEER_LOST, {"exited without closing its communicator"});
    EXPECT(troupe.process(0).finish().status == 0);
  }());
}

}  // namespace boltccl::testing
