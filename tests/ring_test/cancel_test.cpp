#include "command/ring_test/plain_probe.hpp"
#include "command/ring_test/team.hpp"
#include "support/catch.hpp"
#include "support/ranks.hpp"

namespace boltccl::test {

TEST_CASE("a stream over TCP is cut short when it is cancelled or overdue") {
  constexpr std::uint64_t mebibyte = 1 << 20;
  boltccl_probe_t effort = BOLTCCL_PROBE_INIT;
  effort.round_trips = 1;
  effort.stream_bytes = 4 * mebibyte + 5;
  std::uint64_t mebibytes = 1;
  SECTION("neither") { mebibytes = 4; }
  SECTION("overdue") { effort.longest_step = 1e-9; }
  SECTION("cancelled") {
    effort.watch = [](void*, std::uint64_t) { return 1; };
  }
  std::array probes = {effort, effort};
  testing::run_ranks(2, {"tcp", ""}, [&](Communicator& comm) {
    command::ring_test::plain_probe(comm, 1 - comm.rank(), probes.at(comm.rank()));
  });
  for (const boltccl_probe_t& probe : probes) {
    CHECK(probe.bytes_checked / mebibyte == mebibytes);
    CHECK(probe.symptom == BOLTCCL_SYMPTOM_NONE);
    CHECK(probe.send_rate > 0);
  }
}

TEST_CASE("giving up on a stuck probe is no request to stop the test") {
  using Outcome = command::ring_test::Reading::Outcome;
  using command::ring_test::was_cancelled;
  CHECK(was_cancelled({{{Outcome::cancelled}, {Outcome::cancelled}}}));
  CHECK(was_cancelled({{{Outcome::cancelled}, {Outcome::rank_lost}}}));
  CHECK_FALSE(was_cancelled({{{Outcome::cancelled}, {Outcome::hung}}}));
}

}  // namespace boltccl::test
