#include "support/catch.hpp"
#include "troupe.hpp"

namespace boltccl::testing {
namespace {

void kill_and_hear(Troupe& troupe, int victim) {
  const std::string name = troupe.kill(victim);
  troupe.tell(troupe.cast(), "sum 1");
  troupe.hear_failure(troupe.cast(), BOLTCCL_PEER_LOST, {name + " died"});
}

}  // namespace

TEST_CASE("the survivors shrink whichever rank died, and shrink again") {
  CHECK_NOTHROW(on_each_fabric([](Fabric fabric) {
    for (int victim = 0; victim < 4; ++victim) {
      Troupe troupe = Troupe::joined({fabric, 4});
      kill_and_hear(troupe, victim);
      troupe.recover();
      troupe.run("program 1 10 50000");
      kill_and_hear(troupe, troupe.cast()[0]);
      troupe.recover();
      troupe.finish();
    }
  }));
}

TEST_CASE("a second rank may die while the others await it, or in the midst of the shrink") {
  CHECK_NOTHROW(on_each_fabric([](Fabric fabric) {
    Troupe troupe = Troupe::joined({fabric, 5});
    kill_and_hear(troupe, 0);
    troupe.tell({1, 2, 3}, "shrink");
    pause(std::chrono::milliseconds(50));
    troupe.kill(4);
    troupe.hear_recovery();

    troupe.doom(1, Blow::kill, 0, 300);
    troupe.tell(troupe.cast(), "shrink");
    troupe.await_blow(1, Blow::kill);
    troupe.lose(1);
    troupe.hear_recovery(true);
    troupe.finish();
  }));
}

TEST_CASE("a survivor that destroys the communicator instead is left out") {
  CHECK_NOTHROW(on_each_fabric([](Fabric fabric) {
    Troupe troupe = Troupe::joined({fabric, 4});
    troupe.run("split 0");  // which keeps the process in touch with the others
    kill_and_hear(troupe, 3);
    troupe.lose(0);
    troupe.tell(troupe.cast(), "shrink");
    troupe.run({0}, "drop");
    troupe.hear_recovery();
    troupe.finish();
  }));
}

TEST_CASE("a group shrinks by itself, while another works on, and then the world does") {
  CHECK_NOTHROW(on_each_fabric([](Fabric fabric) {
    Troupe troupe = Troupe::joined({fabric, 5});
    troupe.tell({0, 1, 2}, "split 0");
    troupe.tell({3, 4}, "split 1");
    troupe.hear_success(troupe.cast());
    troupe.run("swap");
    troupe.kill(1);
    troupe.tell({0, 2}, "sum 1");
    troupe.hear_failure({0, 2}, BOLTCCL_PEER_LOST, {"rank 1 on host1 died"});
    troupe.run({3, 4}, "sum 1 50000");
    EXPECT(troupe.run({0, 2}, "shrink")[0] == "0 2");
    troupe.run("sum 1 50000");
    troupe.run("swap");
    troupe.recover();
    troupe.finish();
  }));
}

// After a close each takes the other for dead; after a reset, only the lower does.
TEST_CASE("two live ranks that lose their control connection are parted by the shrink") {
  const Blow blow = GENERATE(Blow::close, Blow::reset);
  CHECK_NOTHROW(on_fabrics({Fabric::shm, Fabric::mesh}, [&](Fabric fabric) {
    Troupe troupe = Troupe::joined({fabric, 4, short_timeout});
    troupe.doom(3, blow, 2, 50);
    troupe.tell(troupe.cast(), work(1, until_failure));
    troupe.await_blow(3, blow);
    for (const int puppet : troupe.cast()) EXPECT(troupe.hear(puppet).result == BOLTCCL_PEER_LOST);
    troupe.tell(troupe.cast(), "shrink");
    troupe.lose(3);
    troupe.hear_recovery();
    EXPECT(troupe.hear_success({3})[0] == "3");
    troupe.run("program 1 10 50000");
    troupe.finish();
  }));
}

TEST_CASE("a shrink gives a sound communicator after a mismatch") {
  CHECK_NOTHROW(on_each_link(3, [](Communicator& world) {
    EXPECT_ERROR(BOLTCCL_MISMATCH, "", check_all_reduce(world, 5 + world.rank()));
    world = world.shrink();
    EXPECT(world.size() == 3);
    check_all_reduce(world);
  }));
}

}  // namespace boltccl::testing
