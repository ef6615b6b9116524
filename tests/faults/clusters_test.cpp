// Whole jobs on simulated Macs of every kind, and what must be the same on all transports.
#include <set>

#include "support/catch.hpp"
#include "troupe.hpp"

namespace boltccl::testing {
namespace {

using sim::FaultKind;

void run_program(const sim::Spec& spec, int seed) {
  Troupe troupe = Troupe::joined({Fabric::mesh, spec.hosts, Seconds(60), spec});
  troupe.run("program " + std::to_string(seed) + " 30 300000");
  troupe.finish();
  EXPECT(troupe.cluster().counters().sends_without_receive == 0);
}

}  // namespace

TEST_CASE("random programs are right on 2 to 5 Macs in every profile") {
  const int profile = GENERATE(range(0, static_cast<int>(sim::profile_names.size())));
  CAPTURE(sim::profile_names.at(profile));
  CHECK_NOTHROW(run_threads(4, [&](int index) {
    const int hosts = 2 + index;
    sim::Spec spec = (hosts + profile) % 2 == 0 ? sim::mesh(hosts, hosts == 2 ? 3 : 1)
                                                : sim::ring(hosts, hosts == 3 ? 2 : 1);
    spec.profile = static_cast<sim::Profile>(profile);
    run_program(spec, 10 * profile + hosts);
  }));
}

// The faults that strike a running job are with the links' tests.
TEST_CASE("random programs are right despite each fault that start-up can get round") {
  const std::vector<sim::Fault> faults = {
      {.kind = FaultKind::drop_without_receive},
      {.kind = FaultKind::kill_without_receive},
      {.kind = FaultKind::dead_queue_pair, .cable = 0, .host = 0, .times = 1},
      {.kind = FaultKind::stall, .cable = 0, .value = 4},
      {.kind = FaultKind::slow, .cable = 0, .value = 20},
      {.kind = FaultKind::ipv4_at_index_2, .host = 1},
  };
  CHECK_NOTHROW(run_threads(static_cast<int>(faults.size()), [&](int index) {
    sim::Spec spec = index % 2 == 0 ? sim::mesh(2 + index % 4) : sim::ring(2 + index % 4);
    spec.faults = {faults[index]};
    run_program(spec, index);
  }));
}

TEST_CASE("each fault that start-up cannot get round is named by all ranks") {
  const std::vector kinds = {FaultKind::no_devices, FaultKind::no_ipv4, FaultKind::one_way,
                             FaultKind::corrupt_frame};
  CHECK_NOTHROW(run_threads(static_cast<int>(kinds.size()), [&](int index) {
    Troupe troupe({Fabric::mesh, 3, short_timeout});
    troupe.cluster().inject({.kind = kinds[index], .cable = 2, .host = 1});
    troupe.begin_joining(troupe.cast());
    troupe.hear_failure(troupe.cast(), BOLTCCL_LINK_FAILED, {"host1", "host2", "rdma_en3"});
    troupe.finish();
  }));
}

TEST_CASE("sums of bf16 have the same bits on every rank and run, whatever the delays") {
  std::array<std::string, fabric_names.size()> hashes;
  on_each_fabric([&](Fabric fabric) {
    Troupe troupe = Troupe::joined({fabric, 5});
    std::set<std::string> seen;
    for (const char* order : {"bits 1", "bits 2"}) {
      for (const std::string& hash : troupe.run(order)) seen.insert(hash);
    }
    EXPECT(seen.size() == 1);
    hashes.at(static_cast<std::size_t>(fabric)) = *seen.begin();
  });
  // A ring may pass partial sums on.
  CHECK(hashes[1] == hashes[0]);
  CHECK(hashes[2] == hashes[0]);
}

TEST_CASE("counts below the number of ranks, or not divisible by it, work on unequal cables") {
  CHECK_NOTHROW(on_thunderbolt([](Fabric fabric) {
    for (int hosts = 2; hosts <= 5; ++hosts) {
      sim::Spec spec = cabling_of(fabric, hosts);
      spec.delay = true;
      spec.cables[0].wires = {sim::Wire{30, 2.3}, sim::Wire{6, 4.6}};
      Troupe troupe = Troupe::joined({.fabric = fabric, .size = hosts, .cabling = spec});
      troupe.run("sum 0 1 2 3 4 5 6 7 1793 100003");
      troupe.finish();
    }
  }));
}

TEST_CASE("tensor and pipeline groups overlap, and need no further queue pairs") {
  CHECK_NOTHROW(on_thunderbolt([](Fabric fabric) {
    Troupe troupe = Troupe::joined({fabric, 4});
    const std::uint64_t queue_pairs = troupe.cluster().counters().queue_pairs_created;
    for (const char* order : {"grid 1", "grid 2"}) troupe.run(order);
    EXPECT(troupe.cluster().counters().queue_pairs_created == queue_pairs);
    troupe.finish();
  }));
}

}  // namespace boltccl::testing
