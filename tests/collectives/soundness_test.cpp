// The checker, run on everything that the planner can produce.
#include <random>

#include "cablings.hpp"
#include "checker.hpp"
#include "collectives/candidates.hpp"
#include "collectives/planner.hpp"
#include "job.hpp"
#include "support/catch.hpp"

namespace boltccl::collectives::testing {
namespace {

// Not a divisor of a cache line, so that slices can be as short as a value.
constexpr std::size_t value_bytes = 3;

enum class Placement : std::uint8_t { apart, in_place, mixed };

void require_sound(const Topology& topology, const Job& job, std::span<const Schedule> schedules,
                   Sums sums) {
  const std::string flaw = find_flaw(topology, job, schedules, sums);
  CAPTURE(flaw);
  REQUIRE(flaw.empty());
}

class Prover {
 public:
  explicit Prover(unsigned seed) : random_(seed) {}

  std::mt19937& random() { return random_; }

  Job job(int ranks, const Call& shape, Placement placement, bool uneven) {
    Job made(ranks, shape);
    for (int rank = 0; rank < ranks; ++rank) {
      made.in_place[rank] =
          placement == Placement::mixed ? random_() % 2 == 0 : placement == Placement::in_place;
    }
    if (uneven) made.make_uneven(random_);
    return made;
  }

  // Every candidate, whether or not the cost model would pick it.
  void prove_candidates(const Topology& topology, bool every_root) {
    INFO(links_text(topology));
    for (std::size_t index = 0; index < collective_names.size(); ++index) {
      const auto collective = static_cast<Collective>(index);
      const int first_root = static_cast<int>(random_() % topology.size());
      const int roots = every_root && has_root(collective) ? topology.size() : 1;
      for (int turn = 0; turn < roots; ++turn) {
        const int root = (first_root + turn) % topology.size();
        for (const Candidate& candidate : list_candidates(topology, collective, root)) {
          prove(topology, {.collective = collective, .value_bytes = value_bytes, .root = root},
                candidate);
          if (collective != Collective::all_reduce) continue;
          Candidate coded = candidate;
          coded.pattern = candidate.pattern.coded();
          coded.pacing = pace(topology, coded.pattern);
          coded.label += ", coded";
          prove(topology, {.collective = collective, .value_bytes = value_bytes, .coded = true},
                coded);
        }
      }
    }
  }

  void prove_choices(const Topology& topology, std::string_view algorithms, Call shape) {
    INFO(links_text(topology) << ", " << shape.bytes << " bytes, " << algorithms);
    Planner planner(topology, algorithms);
    const bool in_order = shape.rank_order || !topology.allows_partial_sums();
    for (std::size_t index = 0; index < collective_names.size(); ++index) {
      shape.collective = static_cast<Collective>(index);
      shape.root = static_cast<int>(random_() % topology.size());
      const Job call = job(topology.size(), shape, Placement::mixed, random_() % 2 == 0);
      INFO(name_of(shape.collective) << ", root " << shape.root);
      require_sound(topology, call, call.plan(planner),
                    in_order ? Sums::rank_order : Sums::partial);
    }
  }

 private:
  void prove(const Topology& topology, Call shape, const Candidate& candidate) {
    INFO(name_of(shape.collective) << ", root " << shape.root << ", " << candidate.label);
    const auto prove_size = [&](std::size_t values, Placement placement, bool uneven) {
      shape.bytes = values * value_bytes;
      const Job call = job(topology.size(), shape, placement, uneven);
      INFO(values << " values, placement " << static_cast<int>(placement));
      require_sound(topology, call, call.plan(candidate), candidate.sums);
    };
    // Enough to go round every scratch lane, and a last slice that is short.
    const std::size_t piece_values = candidate.pacing.piece_of_values(value_bytes) / value_bytes;
    const std::size_t pieces = topology.size() == 1 ? 0 : candidate.pacing.lane_pieces + 3;
    const std::size_t many = (pieces * piece_values + 1) * candidate.pattern.slices() + 1;
    prove_size(many, Placement::in_place, false);
    prove_size(many, Placement::mixed, true);
    prove_size(random_() % (topology.size() + 1), Placement::apart, false);
  }

  std::mt19937 random_;
};

TEST_CASE("every algorithm is sound on meshes of 1 to 16") {
  Prover prover(1);
  for (int ranks = 1; ranks <= 16; ++ranks) {
    prover.prove_candidates(mesh(ranks, tiny_link()), ranks <= 5);
    // A latency of several pieces.
    if (ranks <= 5) prover.prove_candidates(mesh(ranks, tiny_link(1e6, 2e-5)), true);
  }
}

TEST_CASE("the planner's choices are sound on meshes of 1 to 16") {
  Prover prover(2);
  for (int ranks = 1; ranks <= 16; ++ranks) {
    const Topology topology = mesh(ranks, tiny_link());
    prover.prove_choices(topology, "two_shot", {.bytes = 0, .value_bytes = 4});
    prover.prove_choices(topology, "two_shot", {.bytes = 8, .value_bytes = 4});
    prover.prove_choices(topology, "", {.bytes = ranks <= 5 ? 331U : 19U});
  }
}

TEST_CASE("every algorithm is sound on every shape of up to 5 ranks, from every root") {
  Prover prover(3);
  constexpr std::array<std::size_t, 6> shapes = {0, 1, 1, 2, 6, 21};
  for (int ranks = 1; ranks <= 5; ++ranks) {
    const std::vector<Topology> graphs = connected_graphs(ranks, false);
    REQUIRE(graphs.size() == shapes.at(ranks));
    for (const Topology& topology : graphs) prover.prove_candidates(topology, true);
  }
}

TEST_CASE("the planner's choices are sound on every connected graph of up to 5 ranks") {
  Prover prover(4);
  constexpr std::array<std::size_t, 6> counts = {0, 1, 1, 4, 38, 728};
  for (int ranks = 1; ranks <= 5; ++ranks) {
    const std::vector<Topology> graphs = connected_graphs(ranks, true);
    REQUIRE(graphs.size() == counts.at(ranks));
    for (const Topology& topology : graphs) {
      constexpr std::size_t wide = 500;  // a few such values are enough for partial sums
      const std::size_t values = prover.random()() % 14;
      const bool rank_order = prover.random()() % 3 == 0;
      prover.prove_choices(topology, "",
                           {.bytes = values * wide, .value_bytes = wide, .rank_order = rank_order});
    }
  }
}

TEST_CASE("every algorithm is sound on random graphs of up to 8 ranks and mixed links") {
  for (unsigned seed = 0; seed < 18; ++seed) {
    CAPTURE(seed);
    Prover prover(seed);
    const Topology topology = random_graph(3 + static_cast<int>(seed % 6), prover.random());
    prover.prove_candidates(topology, false);
    prover.prove_choices(topology, "", {.bytes = 6000, .value_bytes = 500, .rank_order = true});
  }
}

TEST_CASE("real links carry values of 16 KiB") {
  Prover prover(5);
  const Call shape{.bytes = 67 * 16384, .value_bytes = 16384};
  prover.prove_choices(mesh(5, thunderbolt()), "", shape);
  prover.prove_choices(ring(8, thunderbolt()), "", shape);
  prover.prove_choices(two_hosts(3, ethernet()), "", shape);
}

TEST_CASE("a mesh of 256 ranks is sound") {
  const Topology topology = mesh(256, shared_memory());
  Planner planner(topology, "two_shot");
  const Job job(256, {.collective = Collective::all_reduce, .bytes = 900, .value_bytes = 3});
  require_sound(topology, job, job.plan(planner), Sums::rank_order);
}

}  // namespace
}  // namespace boltccl::collectives::testing
