// The Thunderbolt link on sound cables: the contract, what it costs on the wire, and the probe.
#include "contract.hpp"
#include "simulated_pair.hpp"
#include "thunderbolt/probe.hpp"

using namespace boltccl;
using namespace boltccl::contract;
using sim::FaultKind;

namespace {

void check_contract(SimulatedPair& pair, const std::string& lanes) {
  check(*pair.transports[0], *pair.transports[1], pair.endpoints);
  pair.open().close();
  check_mentions(pair.meeting.log(), {lanes});
  CHECK(pair.cluster.counters().sends_without_receive == 0);
  CHECK(pair.cluster.live_objects().total() == 0);
}

// What the first host's ends of the cables did to send one payload.
std::vector<sim::Counters> cost_of(SimulatedPair& pair, const Ends& ends, std::size_t bytes) {
  std::vector<sim::Counters> costs(pair.endpoints[0].devices.size());
  for (std::size_t cable = 0; cable < costs.size(); ++cable) {
    costs[cable] = pair.cluster.counters(static_cast<int>(cable), 0);
  }
  Sender sender(ends[0], {bytes});
  Receiver receiver(ends[1], {bytes});
  until([&] { return sender.step() && receiver.step(); });
  for (std::size_t cable = 0; cable < costs.size(); ++cable) {
    const sim::Counters now = pair.cluster.counters(static_cast<int>(cable), 0);
    costs[cable].messages = now.messages - costs[cable].messages;
    costs[cable].frames = now.frames - costs[cable].frames;
    costs[cable].post_calls = now.post_calls - costs[cable].post_calls;
  }
  return costs;
}

}  // namespace

TEST_CASE("Thunderbolt keeps the contract in every profile") {
  const int profile = GENERATE(range(0, static_cast<int>(sim::profile_names.size())));
  CAPTURE(sim::profile_names[profile]);
  sim::Spec spec = two_macs();
  spec.profile = static_cast<sim::Profile>(profile);
  const bool one_lane =
      spec.profile == sim::Profile::macos26_2 || spec.profile == sim::Profile::macos27_one;
  SimulatedPair pair(spec);
  check_contract(pair, one_lane ? "the small lane alone" : "bulk slots of 64 KiB");
}

TEST_CASE("Thunderbolt keeps the contract on several cables that are not alike") {
  SimulatedPair pair(two_macs(3, {{.kind = FaultKind::slow, .cable = 0, .value = 3},
                                  {.kind = FaultKind::stall, .cable = 1, .value = 4},
                                  {.kind = FaultKind::stall, .cable = 2, .value = 1}}));
  check_contract(pair, "bulk slots of 16 KiB");
  check_mentions(pair.meeting.log(), {"bulk slots of 64 KiB", "the small lane alone"});
}

TEST_CASE("Thunderbolt keeps the contract under the faults that it avoids") {
  SimulatedPair pair(two_macs(2, {{.kind = FaultKind::drop_without_receive, .cable = 0},
                                  {.kind = FaultKind::kill_without_receive, .cable = 1},
                                  {.kind = FaultKind::ipv4_at_index_2, .host = 1}}),
                     {.checksums = false, .largest_bulk_slot = 40000});
  check_contract(pair, "bulk slots of 32 KiB");
}

TEST_CASE("a decode-sized message takes one post call") {
  SimulatedPair pair(two_macs());
  Ends ends = pair.open();
  for (const std::size_t bytes : {8, 14 << 10, 16 << 10}) {
    CHECK(cost_of(pair, ends, bytes)[0].post_calls == 1);
  }
  CHECK(cost_of(pair, ends, ends[0].traits().piece_bytes)[0].messages == 1);
  ends.close();
}

TEST_CASE("a payload is spread evenly over the cables, with little more than its own frames") {
  const int cables = GENERATE(1, 2, 4);
  sim::Spec spec = two_macs(cables);
  spec.delay = false;
  SimulatedPair pair(spec);
  for (const std::size_t kib : {1, 10, 14, 16, 40, 59, 60, 64, 112, 250}) {
    CAPTURE(cables, kib);
    Ends ends = pair.open();
    const std::size_t share = ((kib << 10) - 1) / (4032 * cables) + 1;
    for (const sim::Counters& cost : cost_of(pair, ends, kib << 10)) CHECK(cost.frames <= share);
    ends.close();
  }
}

TEST_CASE("a slow cable is given less to carry") {
  sim::Spec spec = two_macs(2, {{.kind = FaultKind::slow, .cable = 0, .value = 8}});
  spec.slow_down = 20;
  SimulatedPair pair(spec);
  Ends ends = pair.open();
  const auto frames = [&](int cable) { return pair.cluster.counters(cable, 0).frames; };
  const std::array before = {frames(0), frames(1)};
  ends.transfer(0, Sizes(4, largest_payload));
  CHECK(frames(0) - before[0] < frames(1) - before[1]);
  ends.close();
}

TEST_CASE("keep-alives hold an idle link open, even with both ends full") {
  const bool full = GENERATE(false, true);
  SimulatedPair pair(two_macs(), {}, std::chrono::seconds(8));
  Ends ends = pair.open();
  const Sizes sizes(full ? 1000 : 0, 100000);
  std::array senders = {Sender(ends[0], sizes), Sender(ends[1], sizes)};

  // Ten minutes, by a clock of the test's own, and far more keep-alives than there are slots.
  Clock::time_point now = Clock::now();
  for (int second = 0; second < 600; ++second, now += std::chrono::seconds(1)) {
    for (const int side : {0, 1}) {
      senders[side].step();
      ends[side].tend(now);
    }
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  CHECK_NOTHROW(
      ends.finish(senders[0], senders[1], Receiver(ends[0], sizes), Receiver(ends[1], sizes)));
  ends.close();
  CHECK(pair.cluster.live_objects().total() == 0);
}

TEST_CASE("a link closes cleanly from any state") {
  sim::Spec spec = two_macs(2);
  spec.delay = GENERATE(false, true);
  SimulatedPair pair(spec);
  std::mt19937 random(1);
  for (unsigned seed = 0; seed < 20; ++seed) {
    Ends ends = pair.open();
    for (const int side : {0, 1}) {
      Sender sender(ends[side], random_sizes(random() % 800, 200000, seed));
      for (unsigned turns = random() % 50; turns > 0; --turns) sender.step();
    }
    // One end starts while the other still sends keep-alives.
    for (unsigned turns = random() % 20; turns > 0; --turns) {
      CHECK_FALSE(ends[0].close());
      ends[1].tend(Clock::now() + std::chrono::seconds(20 - turns));
    }
    ends.close();
    REQUIRE(pair.cluster.live_objects().total() == 0);
  }
}

TEST_CASE("the probe reports a sound cable's figures, and a bad one's fault") {
  SimulatedPair pair(two_macs(), {}, std::chrono::seconds(1));
  const auto probe = [&] {
    auto outcomes = pair.meeting.run([&](int /*side*/, Pairing& pairing) {
      return thunderbolt::probe(pairing, pair.options, {50, 1 << 20});
    });
    return std::array{outcomes[0].get(), outcomes[1].get()};
  };

  for (const thunderbolt::ProbeReport& report : probe()) {
    CHECK(report.error.empty());
    CHECK(report.bulk_bytes == 65536);
    CHECK(report.limits.queue_pairs == 3);
    // The stream, two bursts of eight pieces, and the words of the rally and the stream.
    CHECK(report.bytes_checked ==
          (1 << 20) + 2 * 8 * thunderbolt::nominal_traits(1).piece_bytes + 52 * 8);
    CHECK(report.latency > 0);
    CHECK(report.send_rate > 0);
    CHECK(report.receive_rate > 0);
  }
  CHECK(pair.cluster.live_objects().total() == 0);

  pair.cluster.inject({.kind = FaultKind::port_down});
  for (const auto& report : probe()) check_mentions(report.error, {"the port is down"});
  pair.cluster.repair();

  pair.cluster.inject(
      {.kind = FaultKind::corrupt_frame, .host = 0, .after = 180, .times = 1, .value = 66});
  const auto reports = probe();
  for (const auto& report : reports) check_mentions(report.error, {pair.end_name(1), "checksum"});
  CHECK(reports[1].symptom == BOLTCCL_SYMPTOM_DAMAGE);
}
