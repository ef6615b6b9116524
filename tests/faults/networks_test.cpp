// Networks that go quiet, and ranks that hear of each other through a relay.
#include <csignal>

#include "support/skip.hpp"
#include "triangle.hpp"

namespace boltccl::testing {

TEST_CASE("a dead TCP link between live ranks is named, and news and data go round it") {
  if (!Host::is_possible()) return skip(needs_namespaces);
  const Triangle triangle;
  Troupe troupe = triangle.start(short_timeout);
  troupe.run("sum 1");
  triangle.hosts[1].unplug_from(triangle.hosts[2]);
  troupe.tell(troupe.cast(), "sum 1000");
  troupe.tell(troupe.cast(), "sum 1000");
  static_cast<void>(troupe.hear(0));  // rank 0 has all that the first one needs
  troupe.hear_failure({1, 2}, BOLTCCL_LINK_FAILED, {});
  troupe.hear_failure(troupe.cast(), BOLTCCL_LINK_FAILED,
                      {"rank 1 on host1", "rank 2 on host2", "10.77.3.1:", "10.77.3.2:"});
  troupe.recover();
  CHECK(troupe.run({1}, "links")[0] == "tcp self none");
  troupe.run("sum 100000");
  CHECK(contains(troupe.run({1}, "report")[0], "rank 2 on host2 is in no call"));

  const std::string name = troupe.kill(2);
  troupe.tell(troupe.cast(), "sum 1");
  troupe.hear_failure(troupe.cast(), BOLTCCL_PEER_LOST, {name + " died"});
  troupe.finish();
}

TEST_CASE("a host that is cut off is named by the rest, and each side can shrink to itself") {
  if (!Host::is_possible()) return skip(needs_namespaces);
  const Triangle triangle;
  Troupe troupe = triangle.start(short_timeout);
  for (const int other : {1, 2}) triangle.hosts[0].unplug_from(triangle.hosts.at(other));
  troupe.tell(troupe.cast(), "sum 1");
  const std::string name = troupe.lose(0);
  troupe.hear_failure(troupe.cast(), BOLTCCL_PEER_LOST, {name + " has been silent"});
  troupe.hear_failure({0}, BOLTCCL_PEER_LOST, {"has been silent"});
  troupe.recover();
  CHECK(troupe.run({0}, "shrink")[0] == "0");
  troupe.finish();
}

TEST_CASE("a rank whose relay has left is no fault, whether or not a pulse had come through") {
  if (!Host::is_possible()) return skip(needs_namespaces);
  CHECK_NOTHROW(run_threads(2, [](int lingers) {
    const Triangle triangle(Triangle::chain);
    Troupe troupe = triangle.start(short_timeout);
    troupe.run("sum 1");
    pause(lingers * past_the_timeout / 3);
    for (const int leaver : {0, 2}) troupe.run({leaver}, "destroy");
    troupe.tell({1}, "receive " + std::to_string(BOLTCCL_ANY_SOURCE));
    troupe.hear_failure({1}, BOLTCCL_PEER_CLOSED, {});
    EXPECT(troupe.run({1}, "shrink")[0] == "1");
    troupe.finish();
  }));
}

TEST_CASE("a stopped relay is named, and not the ranks behind it; a rank behind it is too") {
  if (!Host::is_possible()) return skip(needs_namespaces);
  CHECK_NOTHROW(run_threads(2, [](int victim) {
    const Triangle triangle(Triangle::chain);
    Troupe troupe = triangle.start(short_timeout);
    pause(past_the_timeout / 3);
    troupe.process(victim).signal(SIGSTOP);
    const std::string name = troupe.lose(victim);
    troupe.tell(troupe.cast(), "sum 1");
    troupe.hear_failure(troupe.cast(), BOLTCCL_PEER_LOST, {name + " has been silent"});
    troupe.finish();
  }));
}

}  // namespace boltccl::testing
