// Opening a Thunderbolt link: what it recovers from, and how it words what it cannot.
#include "simulated_pair.hpp"
#include "thunderbolt/device.hpp"

using namespace boltccl;
using namespace boltccl::contract;
using sim::FaultKind;

TEST_CASE("a failed start names the host, device, cause and fix at both ends, and leaves nothing") {
  struct Case {
    sim::Fault fault;
    std::vector<std::string> words;
  };
  const Case bad = GENERATE(values<Case>({
      {{.kind = FaultKind::no_devices}, {"no RDMA devices", "rdma_ctl enable"}},
      {{.kind = FaultKind::port_down}, {"at both ends, the port is down", "rdma_ctl status"}},
      {{.kind = FaultKind::no_ipv4, .host = 1}, {"(rank 1), the port has no IPv4", "ifconfig en"}},
      {{.kind = FaultKind::one_way, .host = 0}, {"(rank 1), 1 test messages", "replace it"}},
      {{.kind = FaultKind::corrupt_frame, .host = 0, .value = 999}, {"damaged", "replace it"}},
  }));
  SimulatedPair pair(two_macs(1, {bad.fault}));
  const std::string message = pair.refusal();
  check_mentions(message, {pair.end_name(0), pair.end_name(1)});
  check_mentions(message, bad.words);
  CHECK(pair.cluster.live_objects().total() == 0);
  CHECK(pair.cluster.counters().queue_pairs_created <= 12);

  pair.cluster.repair();
  pair.open().close();
}

TEST_CASE("a verbs library that is missing, or is no such thing, is named") {
  const std::string library = GENERATE("/no/such/librdma.so", BOLTCCL_NOT_VERBS);
  SimulatedPair pair(two_macs(), {.verbs_library = library});
  check_mentions(pair.refusal(), {pair.end_name(0), library, "BOLTCCL_VERBS_LIBRARY"});
}

TEST_CASE("a device that the host lacks is refused with a list of those it has") {
  SimulatedPair pair(two_macs());
  auto endpoints = pair.endpoints;
  endpoints[1].devices = {"rdma_en0"};
  Meeting meeting(endpoints, patience);
  check_mentions(pair.refusal(meeting), {"at rdma_en0 on bob", "no such device",
                                         pair.endpoints[1].devices[0], "hostfile"});
  CHECK(pair.cluster.live_objects().total() == 0);
}

TEST_CASE("crossed ends are found at once") {
  SimulatedPair pair(two_macs(3));
  pair.cluster.cross(1, 2);
  check_mentions(pair.refusal(), {pair.end_name(0, 1), pair.end_name(1, 1), "cannot reach 127.",
                                  "error 60", "timed out", "crossed"});
  CHECK(pair.cluster.live_objects().total() == 0);
}

TEST_CASE("a device whose queue pairs are taken gives one lane, and then an error") {
  SimulatedPair pair(two_macs());
  const thunderbolt::Verbs verbs(pair.options.verbs_library);
  thunderbolt::abi::Device** list = verbs.get_device_list(nullptr);
  auto* context = verbs.open_device(list[0]);
  const std::string device = verbs.get_device_name(list[0]);
  verbs.free_device_list(list);
  auto* domain = verbs.alloc_pd(context);
  auto* completions = verbs.create_cq(context, 16, nullptr, nullptr, 0);
  thunderbolt::abi::QpInitAttr request = {
      nullptr, completions, completions, nullptr, {4, 4, 1, 1, 0}, 3, 0};
  std::vector taken = {verbs.create_qp(domain, &request), verbs.create_qp(domain, &request)};

  pair.open().close();
  check_mentions(pair.meeting.log(), {"the small lane alone"});
  taken.push_back(verbs.create_qp(domain, &request));
  check_mentions(pair.refusal(), {"at " + device, "queue pairs are used up", "End other programs"});

  for (auto* queue_pair : taken) verbs.destroy_qp(queue_pair);
  verbs.destroy_cq(completions);
  verbs.dealloc_pd(domain);
  verbs.close_device(context);
  CHECK(pair.cluster.live_objects().total() == 0);
}

TEST_CASE("registered memory never crosses a multiple of 4 GiB") {
  constexpr std::uint64_t boundary = std::uint64_t{3} << 32;
  constexpr std::size_t bytes = 8 << 14;
  for (std::uint64_t start = boundary - 3 * bytes; start < boundary + bytes; start += 1 << 14) {
    const std::uint64_t chosen = start + thunderbolt::offset_within_4_gib(start, bytes);
    CHECK(chosen + bytes <= start + 2 * bytes);
    CHECK((chosen + bytes <= boundary || chosen >= boundary));
  }
}

TEST_CASE("a device is opened once at a time") {
  SimulatedPair pair(two_macs());
  Ends ends = pair.open();
  check_mentions(pair.refusal(), {"already has a link open"});
  ends.transfer(0, {100000});
  ends.close();
}

TEST_CASE("a queue pair that is born dead is rebuilt, at no cost in slot size") {
  const double passes = GENERATE(0, 4096);
  SimulatedPair pair(
      two_macs(1, {{.kind = FaultKind::dead_queue_pair, .host = 1, .times = 2, .value = passes}}));
  Ends ends = pair.open();
  check_mentions(pair.meeting.log(), {"rebuilding", "bulk slots of 64 KiB"});
  ends.transfer(1, {1 << 20});
  ends.close();
  CHECK(pair.cluster.live_objects().total() == 0);
}

TEST_CASE("a bulk lane that stalls only at depth falls back, and the next start remembers") {
  // The small lane's warm-up takes 129 messages.
  SimulatedPair pair(two_macs(1, {{.kind = FaultKind::stall, .after = 129 + 8, .value = 4}}));
  pair.open().close();
  check_mentions(pair.meeting.log(), {"of 64 KiB did not", "bulk slots of 16 KiB"});
  const auto created = pair.cluster.counters().queue_pairs_created;
  pair.open().close();
  CHECK(pair.cluster.counters().queue_pairs_created == created + 4);
}

TEST_CASE("a cable pulled during the warm-up is parked, not released") {
  SimulatedPair pair(two_macs(1, {{.kind = FaultKind::unplug, .after = 50}}));
  check_mentions(pair.refusal(), {"the port went down"});
  CHECK(pair.cluster.live_objects().queue_pairs == 4);
}

TEST_CASE("a thousand starts, some of them failed, leave no object") {
  sim::Spec spec = two_macs();
  spec.delay = false;
  spec.check_buffers = false;
  SimulatedPair pair(spec);
  const std::array faults = {sim::Fault{.kind = FaultKind::port_down},
                             sim::Fault{.kind = FaultKind::no_ipv4, .host = 0},
                             sim::Fault{.kind = FaultKind::corrupt_frame, .host = 1}};
  for (std::size_t cycle = 0; cycle < 1000; ++cycle) {
    // The bulk lane is most of what a start costs, so only every fifth has one.
    pair.options.largest_bulk_slot = cycle % 5 == 0 ? 65536 : 0;
    for (auto& transport : pair.transports) transport = thunderbolt::make_transport(pair.options);
    if (cycle % 2 == 0) {
      Ends ends = pair.open();
      ends.transfer(0, {cycle});
      ends.close();
    } else {
      pair.cluster.inject(faults[cycle % faults.size()]);
      REQUIRE(pair.refusal().starts_with("cannot open"));
      pair.cluster.repair();
    }
    REQUIRE(pair.cluster.live_objects().total() == 0);
  }
}
