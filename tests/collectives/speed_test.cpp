// The schedules' times in a deterministic model, against what the wires allow.
#include <algorithm>
#include <cmath>
#include <vector>

#include "cablings.hpp"
#include "collectives/planner.hpp"
#include "job.hpp"
#include "simulation.hpp"
#include "support/catch.hpp"
#include "wire_model/reference.hpp"

namespace boltccl::collectives::testing {
namespace {

using enum Collective;
using wire_model::allowance;
using wire_model::Reference;

// From 8 B to 32 MiB: powers of two, sizes between them, and those of language models.
std::vector<std::size_t> sizes() {
  std::vector<std::size_t> all;
  for (std::size_t bytes = 8; bytes <= 32 << 20; bytes *= 2) {
    all.push_back(bytes);
    if (bytes < 2048 || bytes > 4 << 20) continue;
    for (const std::size_t eighths : {9, 10, 11, 12, 14}) all.push_back(bytes / 8 * eighths + 4);
  }
  for (const std::size_t size : {10, 14, 40, 112, 640, 2560}) all.push_back(size << 10);
  return all;
}

class Cluster {
 public:
  explicit Cluster(const Topology& topology) : topology_(topology), planner_(topology, "") {}

  [[nodiscard]] std::vector<Schedule> plan(const Call& call) {
    return Job(topology_.size(), call).plan(planner_);
  }
  double simulated(const Call& call) { return simulate(topology_, plan(call)); }
  double predicted(const Call& call) { return planner_.predict(call); }

 private:
  Topology topology_;
  Planner planner_;
};

Call sized(Collective collective, std::size_t bytes) {
  return {.collective = collective, .bytes = bytes, .value_bytes = 4};
}

TEST_CASE("the model gives the times that can be worked out by hand") {
  Cluster pair(mesh(2, thunderbolt()));
  CHECK(std::abs(pair.simulated(sized(all_reduce, 8)) - (6e-6 + 4096 / 9.2e9)) < 1e-12);
  CHECK(std::abs(pair.simulated(sized(broadcast, 8 << 20)) - (6e-6 + (8 << 20) / 9.2e9)) < 1e-12);
  Cluster local(mesh(2, shared_memory()));
  CHECK(std::abs(local.simulated(sized(broadcast, 1000)) - (2e-7 + 1e-9 + 2 * 9e-8)) < 1e-12);
}

TEST_CASE("meshes keep up with the reference schedules") {
  for (int ranks = 2; ranks <= 5; ++ranks) {
    Cluster cluster(mesh(ranks, thunderbolt()));
    const Reference reference{static_cast<double>(ranks), thunderbolt()};
    for (const std::size_t bytes : sizes()) {
      CAPTURE(ranks, bytes);
      const auto size = static_cast<double>(bytes);
      CHECK(cluster.simulated(sized(all_reduce, bytes)) <=
            allowance(reference.mesh_all_reduce(size)));
      for (const Collective collective : {broadcast, reduce}) {
        CHECK(cluster.simulated(sized(collective, bytes)) <=
              allowance(reference.mesh_broadcast(size)));
      }
      for (const Collective collective : {all_gather, reduce_scatter}) {
        CHECK(cluster.simulated(sized(collective, bytes / ranks / 4 * 4)) <=
              allowance(reference.direct(size / ranks)));
      }
    }
  }
}

TEST_CASE("extra cables keep up with the reference schedules") {
  for (const auto& [ranks, cables] : {std::pair{2, 2}, {2, 3}, {2, 4}, {4, 2}}) {
    Cluster cluster(mesh(ranks, thunderbolt(cables)));
    const Reference reference{static_cast<double>(ranks), thunderbolt(cables)};
    for (const std::size_t bytes : sizes()) {
      CAPTURE(ranks, cables, bytes);
      CHECK(cluster.simulated(sized(all_reduce, bytes)) <=
            allowance(reference.mesh_all_reduce(static_cast<double>(bytes))));
    }
  }
}

TEST_CASE("rings keep up with the reference schedules") {
  for (const int ranks : {4, 5}) {
    Cluster cluster(ring(ranks, thunderbolt()));
    const Reference reference{static_cast<double>(ranks), thunderbolt()};
    for (const std::size_t bytes : sizes()) {
      CAPTURE(ranks, bytes);
      CHECK(cluster.simulated(sized(all_reduce, bytes)) <=
            allowance(reference.ring_all_reduce(static_cast<double>(bytes))));
    }
    // Both ways round.
    for (const Collective collective : {broadcast, reduce}) {
      CHECK(cluster.simulated(sized(collective, 32 << 20)) <=
            allowance(reference.direct(16 << 20)));
    }
  }
}

TEST_CASE("a mesh of 4 with a cable missing is as fast as a ring of 4") {
  const Topology full = mesh(4, thunderbolt());
  // Each is the ring 0-1-2-3 and one cable across.
  for (const int end : {0, 1}) {
    Cluster plain(ring(4, thunderbolt()));
    Cluster better(without_link(full, end, end + 2));
    for (std::size_t index = 0; index < collective_names.size(); ++index) {
      for (const std::size_t bytes : sizes()) {
        const Call call = sized(static_cast<Collective>(index), bytes);
        if (bytes > 4 << 20 && call.collective != all_reduce) continue;
        CAPTURE(end, name_of(call.collective), bytes);
        // A reduce-scatter's first partial sum may hold up a link while it is under way.
        const double slack = call.collective == reduce_scatter ? thunderbolt().latency : 0;
        CHECK(better.simulated(call) <= plain.simulated(call) + slack + 1e-12);
      }
    }
  }
}

TEST_CASE("a slow link between two hosts carries each value once") {
  constexpr int each = 3;
  constexpr std::size_t bytes = 3 << 20;
  Topology topology = two_hosts(each, ethernet());
  SECTION("through one pair of ranks") {}
  SECTION("shared by all pairs") {
    for (int pair = 0; pair < each * each; ++pair) {
      topology.join(pair / each, each + pair % each, ethernet());
    }
  }
  Cluster cluster(topology);
  const auto outbound = [&](Collective collective, int root) {
    Call call = sized(collective, bytes);
    call.root = root;
    const std::vector<Schedule> schedules = cluster.plan(call);
    std::size_t total = 0;
    for (int pair = 0; pair < each * each; ++pair) {
      total += bytes_sent(schedules[pair / each], each + pair % each);
    }
    return total;
  };
  CHECK(outbound(all_reduce, 0) == bytes);
  CHECK(outbound(broadcast, 1) == bytes);
  CHECK(outbound(reduce, each + 1) == bytes);
  CHECK(outbound(all_gather, 0) == each * bytes);
  CHECK(outbound(reduce_scatter, 0) == each * bytes);
}

TEST_CASE("traffic goes round a slow link in a mesh") {
  Topology topology = mesh(4, thunderbolt());
  topology.join(0, 1, ethernet());
  Cluster cluster(topology);
  for (const Collective collective : {all_reduce, broadcast, all_gather, all_to_all}) {
    CHECK(bytes_sent(cluster.plan(sized(collective, 1 << 20))[0], 1) == 0);
  }
}

TEST_CASE("gigabit links stay nine tenths full") {
  Cluster cluster(mesh(4, ethernet()));
  constexpr std::size_t bytes = 16 << 20;
  CHECK(cluster.simulated(sized(all_reduce, bytes)) * 0.9 <= bytes / 2.0 / ethernet().rate);
  CHECK(cluster.simulated(sized(broadcast, bytes)) * 0.9 <= bytes / 3.0 / ethernet().rate);
}

void check_predictions(const Topology& topology, double tolerance) {
  Cluster cluster(topology);
  for (std::size_t index = 0; index < collective_names.size(); ++index) {
    for (std::size_t bytes = 8; bytes <= 32 << 20; bytes = bytes * 3 - 4) {
      const Call call = sized(static_cast<Collective>(index), bytes);
      CAPTURE(links_text(topology), name_of(call.collective), bytes);
      CHECK(std::abs(cluster.predicted(call) / cluster.simulated(call) - 1) <= tolerance);
    }
  }
}

TEST_CASE("predictions are within a tenth of the model on cables") {
  const LinkTraits cable = thunderbolt();
  for (const Topology& topology :
       {mesh(2, cable), mesh(3, cable), mesh(4, cable), mesh(5, cable), mesh(4, thunderbolt(2)),
        ring(4, cable), ring(5, cable), without_link(mesh(4, cable), 0, 1),
        without_link(ring(4, cable), 0, 1)}) {
    check_predictions(topology, 0.1);
  }
}

// The estimate does not know in which order a busy rank takes its jobs.
TEST_CASE("predictions are within a third of the model where messages cost CPU") {
  check_predictions(mesh(4, ethernet()), 0.15);
  check_predictions(two_hosts(3, ethernet()), 0.33);
}

}  // namespace
}  // namespace boltccl::collectives::testing
