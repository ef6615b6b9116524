#include "collectives/planner.hpp"

#include <boltccl/error.hpp>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <new>
#include <string>

#include "cablings.hpp"
#include "job.hpp"
#include "simulation.hpp"
#include "support/catch.hpp"

namespace {
std::size_t allocations = 0;
}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
[[gnu::noinline]] void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(bytes + 1);
}
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace boltccl::collectives::testing {
namespace {

using enum Collective;

Schedule planned(const Topology& topology, std::string_view algorithms, const Call& call,
                 int rank) {
  Schedule schedule;
  Planner(topology, algorithms).plan(call, rank, schedule);
  return schedule;
}

void check_refusal(const Topology& topology, std::string_view algorithms, std::string_view text) {
  try {
    const Planner planner(topology, algorithms);
    FAIL("accepted, but expected: " << text);
  } catch (const Error& error) {
    const std::string_view message = error.what();
    CAPTURE(message);
    CHECK(error.code() == BOLTCCL_INVALID_SETTING);
    CHECK(message.find(text) != std::string_view::npos);
  }
}

bool has_partial_sums(const std::vector<Schedule>& schedules) {
  return std::ranges::any_of(schedules, [](const Schedule& schedule) {
    return std::ranges::any_of(schedule.steps, &Step::partial);
  });
}

TEST_CASE("small calls have the fewest steps") {
  const Topology topology = mesh(5, thunderbolt());
  const Schedule sum = planned(topology, "", {.collective = all_reduce, .bytes = 14336}, 2);
  CHECK(sum.steps.size() == 2);
  CHECK(sum.dependencies.empty());
  CHECK(sum.lanes == 0);
  const Call spread{.collective = broadcast, .bytes = 8, .root = 3, .in_place = true};
  CHECK(planned(topology, "", spread, 3).steps.size() == 1);
  CHECK(planned(topology, "", spread, 0).steps.size() == 1);
}

TEST_CASE("one rank copies, or does nothing in place") {
  for (std::size_t index = 0; index < collective_names.size(); ++index) {
    for (const char* algorithms : {"", "two_shot"}) {
      Call call{.collective = static_cast<Collective>(index), .bytes = 100};
      CHECK(planned(Topology(1), algorithms, call, 0).steps.size() ==
            (call.collective == barrier ? 0U : 1U));
      call.in_place = true;
      CHECK(planned(Topology(1), algorithms, call, 0).steps.empty());
    }
  }
}

TEST_CASE("an override beats the cost model") {
  const Topology topology = mesh(4, thunderbolt());
  const auto sent = [&](std::string_view algorithms, Collective collective, std::size_t bytes) {
    return bytes_sent(planned(topology, algorithms, {.collective = collective, .bytes = bytes}, 0),
                      1);
  };
  constexpr std::size_t large = 3 << 20;
  CHECK(sent("", all_reduce, 768) == 768);
  CHECK(sent("", all_reduce, large) == large / 2);
  CHECK(sent("two_shot", all_reduce, 768) == 384);
  CHECK(sent("two_shot", all_gather, 768) == 768);
  CHECK(sent("one_shot", broadcast, large) == large);
  CHECK(sent("all_reduce=one_shot,broadcast=two_shot", all_reduce, large) == large);
  CHECK(sent("all_reduce=one_shot,broadcast=two_shot", broadcast, 768) == 256);
  CHECK(sent("two_shot, all_reduce = one_shot", all_reduce, 768) == 768);
}

TEST_CASE("a bad override lists the valid names") {
  const Topology topology = mesh(2, thunderbolt());
  check_refusal(topology, "ring", "'ring' is not an algorithm; use one of one_shot, two_shot");
  check_refusal(topology, "one_shot,", "'' is not an algorithm");
  check_refusal(topology, "allreduce=one_shot", "use one of all_reduce, reduce, broadcast");
  check_refusal(topology, "gather=two_shot", "gather has no two_shot; use one_shot");
}

TEST_CASE("a bad topology is refused, naming the ranks") {
  Topology topology(5);
  topology.join(0, 3, thunderbolt());
  topology.join(3, 1, thunderbolt());
  topology.join(2, 4, thunderbolt());
  check_refusal(topology, "", "joins rank 0 to ranks 2, 4");
  topology.join(1, 2, LinkTraits{});
  check_refusal(topology, "", "between ranks 1 and 2");
  topology.join(1, 2, ethernet(std::numeric_limits<double>::quiet_NaN()));
  check_refusal(topology, "", "between ranks 1 and 2");
}

TEST_CASE("partial sums are for large reductions on uneven cabling, and can be forbidden") {
  Topology extra_cables = mesh(4, thunderbolt());
  extra_cables.join(0, 1, thunderbolt(4));
  Planner on_mesh(extra_cables, "");
  Planner on_ring(ring(5, thunderbolt()), "");
  for (const Collective collective : {all_reduce, reduce, reduce_scatter}) {
    Call call{.collective = collective, .bytes = 8 << 20, .value_bytes = 2};
    CHECK_FALSE(has_partial_sums(Job(4, call).plan(on_mesh)));
    CHECK(has_partial_sums(Job(5, call).plan(on_ring)));
    call.rank_order = true;
    CHECK_FALSE(has_partial_sums(Job(5, call).plan(on_ring)));
    call = {.collective = collective, .bytes = 4096, .value_bytes = 2};
    CHECK_FALSE(has_partial_sums(Job(5, call).plan(on_ring)));
  }
}

TEST_CASE("only forwarded blocks of private lengths need the table of pairs") {
  const Planner on_mesh(mesh(4, thunderbolt()), "");
  Planner on_ring(ring(4, thunderbolt()), "");
  for (const Collective collective : {gather, scatter, all_to_all}) {
    const Call call{.collective = collective, .uneven = true};
    CHECK(on_ring.needs_pair_bytes(call));
    CHECK_FALSE(on_ring.needs_pair_bytes({.collective = collective}));
    CHECK_FALSE(on_mesh.needs_pair_bytes(call));
    Schedule schedule;
    CHECK_THROWS_AS(on_ring.plan(call, 1, schedule), Error);
  }
  CHECK_FALSE(on_ring.needs_pair_bytes({.collective = all_gather, .uneven = true}));
}

TEST_CASE("pieces fit the windows, and scratch is bounded at any size") {
  for (const Topology& topology : {mesh(5, thunderbolt(4)), ring(8, thunderbolt(2)),
                                   two_hosts(4, ethernet()), mesh(16, shared_memory())}) {
    for (std::size_t index = 0; index < collective_names.size(); ++index) {
      const Call call{
          .collective = static_cast<Collective>(index), .bytes = 12ULL << 30, .value_bytes = 12};
      for (const Candidate& candidate : list_candidates(topology, call.collective, 0)) {
        for (const Schedule& schedule : Job(topology.size(), call).plan(candidate)) {
          REQUIRE(schedule.lanes * schedule.lane_pieces * schedule.piece_bytes <= scratch_limit);
          REQUIRE(schedule.piece_bytes % 12 == 0);
          REQUIRE(schedule.piece_bytes <= topology.link(0, 1)->window_bytes / 4);
        }
      }
    }
  }
}

TEST_CASE("planning into a used schedule allocates nothing") {
  Planner planner(ring(5, thunderbolt()), "");
  Schedule schedule;
  const auto plan_all = [&](std::size_t extra_bytes) {
    const std::size_t before = allocations;
    for (std::size_t index = 0; index < collective_names.size(); ++index) {
      for (std::size_t bytes = 8; bytes < 1 << 26; bytes *= 2) {
        const Call call{.collective = static_cast<Collective>(index),
                        .bytes = bytes + extra_bytes,
                        .in_place = bytes % 3 == 1};
        planner.plan(call, 3, schedule);
      }
    }
    return allocations - before;
  };
  CHECK(plan_all(0) > 0);
  CHECK(plan_all(3) == 0);
}

// Ranks on different machines must agree to the byte, so the crossover is pinned. At 108 KiB the
// extra trip of 6 us costs about as much as the half of the bytes that it saves.
TEST_CASE("the table shows each range, algorithm and time") {
  const std::string table = Planner(mesh(4, thunderbolt()), "").describe();
  CAPTURE(table);
  CHECK(table.find("all_reduce             0 B    108 KiB        6.4       18.0  one_shot\n"
                   "                   108 KiB    256 MiB       18.2    14594.9  two_shot\n") !=
        std::string::npos);
  for (const std::string_view name : collective_names) CHECK(table.find(name) != std::string::npos);
}

}  // namespace
}  // namespace boltccl::collectives::testing
