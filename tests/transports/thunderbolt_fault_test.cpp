// Faults on an open Thunderbolt link: each ends in an error, never in wrong data or a release call.
#include "simulated_pair.hpp"

using namespace boltccl;
using namespace boltccl::contract;
using sim::FaultKind;

namespace {

constexpr std::chrono::seconds timeout{8};

// Steps the workers, on a clock that runs fast, until the link fails.
template <class... Workers>
std::string failure_of(const Ends& ends, Workers&&... workers) {
  Clock::time_point now = Clock::now();
  try {
    until([&] {
      (workers.step(), ...);
      now += std::chrono::milliseconds(20);
      for (const int side : {0, 1}) ends[side].tend(now);
      std::this_thread::sleep_for(std::chrono::microseconds(10));
      return false;
    });
  } catch (const Error& error) {
    CHECK(error.code() == BOLTCCL_LINK_FAILED);
    return error.what();
  }
  return {};
}

}  // namespace

TEST_CASE("a fault in the midst of traffic names the cable and parks its devices") {
  struct Case {
    sim::Fault fault;
    std::string words;
  };
  const Case bad = GENERATE(values<Case>({
      {{.kind = FaultKind::corrupt_frame, .times = 1, .value = 3}, "damaged label"},
      {{.kind = FaultKind::corrupt_frame, .times = 1, .value = 2000}, "checksum is wrong"},
      {{.kind = FaultKind::lose_frame, .times = 1}, "Reseat or replace"},
      {{.kind = FaultKind::one_way}, "nothing arrived"},
      {{.kind = FaultKind::peer_death}, "nothing arrived"},
      {{.kind = FaultKind::unplug}, "the port went down"},
  }));
  const std::size_t size = GENERATE(4032, 2 * 65472);
  CAPTURE(sim::fault_names[static_cast<int>(bad.fault.kind)], size);
  SimulatedPair pair(two_macs(2), {}, timeout);
  {
    const Ends ends = pair.open();
    sim::Fault fault = bad.fault;
    fault.cable = 1;
    fault.host = 0;
    fault.after = 3;
    pair.cluster.inject(fault);
    const Sizes sizes(300, size);
    check_mentions(failure_of(ends, Sender(ends[0], sizes), Receiver(ends[1], sizes)),
                   {pair.end_name(0, 1), pair.end_name(1, 1), bad.words});
  }
  CHECK(pair.cluster.live_objects().queue_pairs == 8);

  pair.cluster.repair();
  const int contexts = pair.cluster.live_objects().contexts;
  check_mentions(pair.refusal(), {"lost a link on the device", "Restart the process"});
  CHECK(pair.cluster.live_objects().contexts == contexts);
}

TEST_CASE("a lost last message is noticed, on either lane") {
  const std::size_t size = GENERATE(8, 65472);
  SimulatedPair pair(two_macs(), {}, timeout);
  const Ends ends = pair.open();
  pair.cluster.inject({.kind = FaultKind::one_way, .host = 0, .times = 1});
  check_mentions(failure_of(ends, Sender(ends[0], {size}), Receiver(ends[1], {size})),
                 {size == 8 ? "small lane" : "bulk lane", "was lost"});
}

TEST_CASE("a bulk lane that stalls is noticed while the small lane lives") {
  SimulatedPair pair(two_macs(), {}, timeout);
  const Ends ends = pair.open();
  pair.cluster.inject({.kind = FaultKind::stall, .host = 0});
  check_mentions(failure_of(ends, Sender(ends[0], {1 << 20}), Receiver(ends[1], {1 << 20})),
                 {"nothing arrived on the bulk lane for 8 s"});
}

TEST_CASE("an idle link sees that its cable is out before it posts a keep-alive") {
  SimulatedPair pair(two_macs(), {}, timeout);
  const Ends ends = pair.open();
  pair.cluster.inject({.kind = FaultKind::crash_in_post});
  CHECK_THROWS_AS(ends[1].close(), Error);
  const Clock::time_point now = Clock::now();
  ends[0].tend(now);
  CHECK_THROWS_AS(ends[0].tend(now + timeout), Error);
}

TEST_CASE("neither lane is left idle long enough to expire") {
  SimulatedPair pair(two_macs(), {}, timeout);
  Ends ends = pair.open();
  pair.cluster.inject({.kind = FaultKind::idle_expiry, .value = 0.5});
  const Clock::time_point start = Clock::now();
  for (int second = 0; second < 60; ++second) {
    for (const int side : {0, 1}) ends[side].tend(start + std::chrono::seconds(second));
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  CHECK_NOTHROW(ends.transfer(0, {8, 1 << 20}));
  ends.close();
}

TEST_CASE("time that this process spent stopped is not held against the peer") {
  SimulatedPair pair(two_macs(), {}, timeout);
  Ends ends = pair.open();
  ends.tend();
  ends.tend();
  CHECK_NOTHROW(ends[0].tend(Clock::now() + 100 * timeout));
  ends.close();
}
