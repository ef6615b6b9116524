// Thunderbolt's slots cut coded blocks in two, and rings code partial sums.
#include "support/catch.hpp"
#include "support/lossy_call.hpp"
#include "troupe.hpp"

namespace boltccl::testing {

TEST_CASE("compressed sums are right on simulated meshes and rings") {
  for (sim::Spec spec : {sim::mesh(2, 3), sim::mesh(4), sim::ring(5)}) {
    CAPTURE(spec.hosts);
    spec.unique_names = true;
    sim::Cluster cluster(spec);
    cluster.enter();
    CHECK_NOTHROW(run_ranks(spec.hosts, {.transport = "thunderbolt"}, [](Communicator& world) {
      check_compressed_sums(world, world.size() == 5 ? 5 : 2);
    }));
  }
}

}  // namespace boltccl::testing
