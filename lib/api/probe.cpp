#include "thunderbolt/probe.hpp"

#include <boltccl/probe.h>

#include "api/handles.hpp"
#include "bootstrap/pairing.hpp"
#include "bootstrap/transports.hpp"

namespace boltccl::api {
namespace {

constexpr std::size_t longest_device_name = 63;

// What each end asks for.
struct Wish {
  std::string device;
  std::uint32_t round_trips = 0;
  std::uint64_t stream_bytes = 0;
  std::uint32_t curve_trips = 0;

  auto fields() { return std::tie(device, round_trips, stream_bytes, curve_trips); }
};

void check_arguments(const boltccl_comm& comm, int peer, std::string_view device,
                     const boltccl_probe_t& probe) {
  check_rank(peer, comm.size, "peer");
  if (peer == comm.rank) fail(BOLTCCL_INVALID_ARGUMENT, "peer is {}, which is this rank", peer);
  if (device.empty() || device.size() > longest_device_name) {
    fail(BOLTCCL_INVALID_ARGUMENT, "device must be a name of 1 to {} bytes", longest_device_name);
  }
  if (probe.size < sizeof probe) {
    fail(BOLTCCL_INVALID_ARGUMENT, "probe.size is {}; start from BOLTCCL_PROBE_INIT", probe.size);
  }
  for (const auto& [name, trips] :
       {std::pair("round_trips", probe.round_trips), std::pair("curve_trips", probe.curve_trips)}) {
    if (trips <= BOLTCCL_PROBE_MAX_ROUND_TRIPS) continue;
    fail(BOLTCCL_INVALID_ARGUMENT, "probe.{} is {}, but may be at most {}", name, trips,
         BOLTCCL_PROBE_MAX_ROUND_TRIPS);
  }
}

void store(const thunderbolt::ProbeReport& report, boltccl_probe_t& probe) {
  probe.latency = report.latency;
  probe.send_rate = report.send_rate;
  probe.receive_rate = report.receive_rate;
  probe.send_ceiling = report.send_ceiling;
  std::ranges::copy(report.curve, probe.curve);
  probe.symptom = report.symptom;
  probe.rebuilds = report.rebuilds;
  probe.bytes_checked = report.bytes_checked;
  probe.bulk_slot_bytes = report.bulk_bytes;
  probe.max_queue_pairs = report.limits.queue_pairs;
  probe.max_completion_queues = report.limits.completion_queues;
  probe.max_protection_domains = report.limits.protection_domains;
  probe.max_memory_regions = report.limits.memory_regions;
  probe.max_queue_frames = report.limits.queue_frames;
}

void run_probe(boltccl_comm& comm, int peer, const std::string& device, boltccl_probe_t& probe) {
  check_arguments(comm, peer, device, probe);
  store({}, probe);
  boltccl_config_t config = BOLTCCL_CONFIG_INIT;
  config.timeout = probe.timeout;
  const settings::Settings settings = settings::load_settings(nullptr);
  const auto& members = comm.engine().group().members;
  const engine::Group::Member& first = members[std::min(comm.rank, peer)];
  bootstrap::PairTerms terms = {.self = {comm.rank, members[comm.rank].host, {device}},
                                .peer = {peer, members[peer].host, {}},
                                .peer_node = members[peer].node,
                                .topic = first.node ^ (std::uint64_t{first.id} << 32 | probe.tag),
                                .timeout = settings::load_settings(&config).timeout,
                                .patience = settings.startup_timeout + settings.timeout,
                                .log = settings.log};
  control::Plane& plane = comm.node().control();
  const auto theirs = control::decode<Wish>(
      bootstrap::MailPairing(terms, plane, nullptr)
          .exchange(control::encode(
              Wish{device, probe.round_trips, probe.stream_bytes, probe.curve_trips})));
  if (theirs.round_trips != probe.round_trips || theirs.stream_bytes != probe.stream_bytes ||
      theirs.curve_trips != probe.curve_trips) {
    fail(BOLTCCL_MISMATCH,
         "rank {} probes with {} round trips, {} bytes and {} curve trips, rank {} with {}, {} and "
         "{}",
         comm.rank, probe.round_trips, probe.stream_bytes, probe.curve_trips, peer,
         theirs.round_trips, theirs.stream_bytes, theirs.curve_trips);
  }

  terms.peer.devices = {theirs.device};
  bootstrap::MailPairing pairing(std::move(terms), plane, nullptr);
  const thunderbolt::ProbeReport report =
      thunderbolt::probe(pairing, bootstrap::thunderbolt_options(settings),
                         {probe.round_trips, probe.stream_bytes, probe.curve_trips});
  store(report, probe);
  if (!report.error.empty()) throw Error(BOLTCCL_LINK_FAILED, report.error);
}

}  // namespace
}  // namespace boltccl::api

boltccl_result_t boltccl_probe(boltccl_comm_t comm, int peer, const char* device,
                               boltccl_probe_t* probe) {
  using namespace boltccl::api;
  return guard(__func__, [&] {
    run_probe(given(comm, "comm"), peer, &given(device, "device"), given(probe, "probe"));
  });
}
