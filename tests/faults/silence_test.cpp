// Ranks that stop or are slow to call.
#include <csignal>

#include "support/catch.hpp"
#include "troupe.hpp"

namespace boltccl::testing {
namespace {

// A send that finds no receive posted is lost, as on some network cards.
sim::Spec unforgiving(Fabric fabric, int hosts) {
  sim::Spec spec = cabling_of(fabric, hosts);
  spec.faults = {{.kind = sim::FaultKind::drop_without_receive}};
  return spec;
}

}  // namespace

TEST_CASE("a stopped rank is named after the timeout, and learns of it when it wakes") {
  CHECK_NOTHROW(on_each_fabric([](Fabric fabric) {
    Troupe troupe = Troupe::joined({fabric, 4, short_timeout});
    troupe.doom(2, Blow::stop, 3, 20);
    troupe.tell(troupe.cast(), work(1, until_failure, 100'000));
    troupe.await_blow(2, Blow::stop);
    const std::string name = troupe.lose(2);
    troupe.hear_failure(troupe.cast(), BOLTCCL_PEER_LOST, {name + " has been silent"});
    troupe.process(2).signal(SIGCONT);
    EXPECT(troupe.hear(2).result > 0);
    troupe.recover();
    EXPECT(troupe.run({2}, "shrink")[0] == "2");
    troupe.finish();
  }));
}

TEST_CASE("late in a stop, a rank can still wake unharmed, or be killed and named as dead") {
  const auto late = std::chrono::duration_cast<std::chrono::milliseconds>(0.65 * short_timeout);
  CHECK_NOTHROW(on_each_fabric([&](Fabric fabric) {
    Troupe troupe = Troupe::joined({fabric, 3, short_timeout});
    troupe.process(2).signal(SIGSTOP);
    pause(late);
    troupe.process(2).signal(SIGCONT);
    troupe.run("sum 1000");
    troupe.process(2).signal(SIGSTOP);
    troupe.tell({0, 1}, "sum 1000");
    pause(late);
    const std::string name = troupe.kill(2);
    troupe.hear_failure(troupe.cast(), BOLTCCL_PEER_LOST, {name + " died"});
    troupe.finish();
  }));
}

TEST_CASE("a stopped rank that wakes in time gives the right result, and the report shows it") {
  CHECK_NOTHROW(on_each_fabric([](Fabric fabric) {
    Troupe troupe = Troupe::joined({fabric, 4, Seconds(60), unforgiving(fabric, 4)});
    troupe.doom(2, Blow::stop, 0, 0);
    troupe.tell({2}, work(1, 1, 100, 0));
    troupe.await_blow(2, Blow::stop);
    troupe.tell({0, 1}, work(1, 1, 100, 0));
    troupe.tell({0, 1, 2}, "sum 500000");
    await([&] {
      const std::string report = troupe.run({3}, "report")[0];
      return contains(report, "rank 0 on host0 is in collective 1, all_reduce(") &&
             contains(report, "rank 2 on host2 does not answer") &&
             contains(report, "rank 3 on host3 is in no call");
    });
    troupe.tell({3}, work(1, 1, 100, 0));
    troupe.tell({3}, "sum 500000");
    troupe.process(2).signal(SIGCONT);
    for (int replies = 0; replies < 2; ++replies) troupe.hear_success(troupe.cast());
    troupe.finish();
  }));
}

TEST_CASE("a live rank may be later than the timeout, though idle queue pairs decay") {
  CHECK_NOTHROW(on_each_fabric([](Fabric fabric) {
    sim::Spec spec = unforgiving(fabric, 4);
    spec.faults.push_back({.kind = sim::FaultKind::idle_expiry, .value = short_timeout.count()});
    Troupe troupe = Troupe::joined({fabric, 4, short_timeout, spec});
    troupe.tell({1, 2}, "sum 500000");
    pause(past_the_timeout);
    troupe.tell({0, 3}, "sum 500000");
    troupe.hear_success(troupe.cast());
    troupe.finish();
  }));
}

}  // namespace boltccl::testing
