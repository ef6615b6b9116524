// The checker must notice each way of breaking a sound schedule.
#include "checker.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include "cablings.hpp"
#include "collectives/candidates.hpp"
#include "simulation.hpp"
#include "support/catch.hpp"

namespace boltccl::collectives::testing {
namespace {

using enum Collective;

// A sound set of schedules, in place and of many pieces.
struct Specimen {
  Specimen(Topology cabling, Collective collective, std::string_view label)
      : topology(std::move(cabling)),
        job(topology.size(), {.collective = collective, .bytes = 720, .value_bytes = 3}) {
    job.in_place.assign(topology.size(), true);
    const std::vector<Candidate> candidates = list_candidates(topology, collective, 0);
    const auto candidate = std::ranges::find(candidates, label, &Candidate::label);
    REQUIRE(candidate != candidates.end());
    sums = candidate->sums;
    schedules = job.plan(*candidate);
    REQUIRE(flaw().empty());
  }

  [[nodiscard]] std::string flaw() const { return find_flaw(topology, job, schedules, sums); }

  void check_flaw(std::string_view expected) const {
    const std::string found = flaw();
    CAPTURE(found);
    CHECK(found.find(expected) != std::string::npos);
  }

  Step& first_fold(int rank) {
    return *std::ranges::find_if(schedules[rank].steps,
                                 [](const Step& step) { return step.sources.count > 1; });
  }

  Topology topology;
  Job job;
  Sums sums = Sums::rank_order;
  std::vector<Schedule> schedules;
};

TEST_CASE("the checker catches a broken all-reduce") {
  Specimen specimen(mesh(3, tiny_link()), all_reduce, "two_shot");
  Schedule& schedule = specimen.schedules[1];
  Step& fold = specimen.first_fold(1);
  const std::span sources(&schedule.sources[fold.sources.first], fold.sources.count);

  SECTION("a short message") {
    schedule.steps[0].bytes -= 3;
    specimen.check_flaw("disagree on a length");
  }
  SECTION("a missing message") {
    --fold.targets.count;
    specimen.check_flaw("the number of messages");
  }
  SECTION("a message out of turn") {
    ++schedule.targets[0].stage;
    specimen.check_flaw("a turn");
  }
  SECTION("another piece size") {
    schedule.piece_bytes *= 2;
    specimen.check_flaw("pieces or lag");
  }
  SECTION("a fold out of rank order") {
    std::swap(sources[0], sources[2]);
    specimen.check_flaw("not in rank order");
  }
  SECTION("a contribution from the wrong place") {
    sources[1].place.offset += 3;
    specimen.check_flaw("unrelated values");
  }
  SECTION("an average that is never divided") {
    fold.partial = true;
    specimen.check_flaw("average");
  }
  SECTION("a result beyond the buffer") {
    fold.result.offset += 6000;
    specimen.check_flaw("out of bounds");
  }
  SECTION("a result in the input") {
    fold.result.buffer = Buffer::input;
    specimen.check_flaw("outside the output");
  }
  SECTION("a link that does not exist") {
    specimen.topology = without_link(specimen.topology, 0, 1);
    specimen.check_flaw("no link");
  }
}

TEST_CASE("the checker catches ranks that round differently") {
  Specimen specimen(mesh(3, tiny_link()), all_reduce, "one_shot");
  specimen.sums = Sums::partial;
  const Slice sources = specimen.first_fold(2).sources;
  std::vector<Source>& all = specimen.schedules[2].sources;
  std::swap(all[sources.first], all[sources.first + 2]);
  specimen.check_flaw("unlike rank 0's");
}

TEST_CASE("the checker catches a block in the wrong place, and one that is left out") {
  Specimen specimen(mesh(3, tiny_link()), all_gather, "one_shot");
  SECTION("swapped") {
    std::vector<Step>& steps = specimen.schedules[0].steps;
    std::swap(steps[1].result, steps[2].result);
  }
  SECTION("a rank's own, out of place") { specimen.job.in_place[0] = false; }
  specimen.check_flaw("each contribution once");
}

TEST_CASE("the checker catches a deadlock that only a small window shows") {
  Specimen specimen(mesh(2, tiny_link()), all_reduce, "one_shot");
  // Each rank sends its input twice, and consumes the first copy only once the second has left.
  for (int rank = 0; rank < 2; ++rank) {
    const Transfer first{.peer = 1 - rank, .flow = 0};
    const Transfer second{.peer = 1 - rank, .flow = 1};
    const Place output{Buffer::output, 0};
    Schedule& schedule = specimen.schedules[rank];
    schedule.sources = {{{}, {Buffer::input, 0}}, {first, {}}, {second, {}}};
    schedule.targets = {first, second};
    schedule.dependencies = {{0, 0}};
    schedule.steps = {
        {3, {0, 1}, {0, 2}, {}, {}}, {3, {1, 1}, {}, {0, 1}, output}, {3, {2, 1}, {}, {}, output}};
  }
  CHECK_NOTHROW(simulate(specimen.topology, specimen.schedules));
  specimen.check_flaw("deadlock");
}

TEST_CASE("the checker catches a barrier that lets a rank leave early") {
  Specimen specimen(mesh(3, tiny_link()), barrier, "one_shot");
  specimen.schedules = Job(3, {.collective = broadcast})
                           .plan(list_candidates(specimen.topology, broadcast, 0).front());
  specimen.check_flaw("without waiting for rank 1");
}

TEST_CASE("the checker catches scratch lanes that are too short") {
  Specimen specimen(mesh(4, tiny_link()), reduce, "two_shot");
  --specimen.schedules[3].lane_pieces;
  specimen.check_flaw("races");
}

TEST_CASE("the checker catches a dependency that is missing or a piece late") {
  const auto check_all = [](const Topology& topology, Collective collective, const char* label) {
    CAPTURE(links_text(topology), name_of(collective), label);
    Specimen specimen(topology, collective, label);
    std::size_t tried = 0;
    for (Schedule& schedule : specimen.schedules) {
      for (Dependency& dependency : schedule.dependencies) {
        const Dependency sound = dependency;
        dependency.lead = 1000;  // beyond the last piece
        CHECK_FALSE(specimen.flaw().empty());
        dependency.lead = sound.lead + 1;
        CHECK_FALSE(specimen.flaw().empty());
        dependency = sound;
        ++tried;
      }
    }
    CHECK(tried > 0);
  };
  check_all(mesh(3, tiny_link()), all_reduce, "one_shot");
  check_all(mesh(3, tiny_link()), all_to_all, "one_shot");
  check_all(mesh(4, tiny_link()), reduce, "two_shot");
  check_all(ring(5, tiny_link()), gather, "one_shot");
  check_all(ring(4, tiny_link()), reduce_scatter, "one_shot, in halves, partial sums");
}

}  // namespace
}  // namespace boltccl::collectives::testing
