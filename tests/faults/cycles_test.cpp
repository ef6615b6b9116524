#include "support/catch.hpp"
#include "troupe.hpp"

namespace boltccl::testing {
namespace {

// Every fourth start fails, at a port or on a setting.
void cycle(int cycles) {
  sim::Spec spec = cabling_of(Fabric::mesh, 2);
  spec.unique_names = true;
  spec.profile = sim::Profile::macos27_two;
  sim::Cluster cluster(spec);
  cluster.enter();
  int descriptors = 0;
  for (int round = 0; round < cycles; ++round) {
    CAPTURE(round);
    const bool port_fails = round % 8 == 3;
    const bool setting_fails = round % 8 == 7;
    if (port_fails) cluster.inject({.kind = sim::FaultKind::no_ipv4, .host = round / 8 % 2});
    const UniqueId id = make_unique_id();
    run_threads(2, [&](int rank) {
      const Config config{.algorithm = setting_fails && rank == 1 ? "two_shot" : ""};
      const auto error = error_of([&] { check_all_reduce(Communicator(id, rank, 2, config)); });
      if (error && !port_fails && !setting_fails) throw Error(*error);
      EXPECT(error.has_value() == (port_fails || setting_fails));
    });
    cluster.repair();
    REQUIRE(cluster.live_objects().total() == 0);
    if (round == 0) descriptors = open_descriptors();
  }
  // The hosts of the last unique ids may not have been cleared away yet.
  CHECK(open_descriptors() <= descriptors + 6);
  CHECK(cluster.violations().empty());
}

}  // namespace

TEST_CASE("communicators come and go on a small quota, failed starts among them") { cycle(40); }

TEST_CASE("a thousand of them do", "[.][long]") { cycle(1000); }

}  // namespace boltccl::testing
