#include "thunderbolt/probe.hpp"

#include <boltccl/probe.h>

#include "api/handles.hpp"
#include "bootstrap/pairing.hpp"
#include "bootstrap/process.hpp"
#include "bootstrap/transports.hpp"
#include "control/key.hpp"

namespace boltccl::api {
namespace {

constexpr std::size_t longest_device_name = 63;

// What each end asks for.
struct Wish {
  std::string device;
  std::uint32_t round_trips = 0;
  std::uint64_t stream_bytes = 0;
  std::uint32_t curve_trips = 0;
  std::uint64_t stop_topic = 0;  // under which it hears that the other end was cancelled

  auto fields() { return std::tie(device, round_trips, stream_bytes, curve_trips, stop_topic); }
};

// Hears a request to stop from the caller, the launcher or the peer, and passes it on to the peer
// by the control plane, since the cable may carry nothing. The launcher waits until it is
// destroyed.
class Lookout {
 public:
  Lookout(const boltccl_probe_t& probe, const std::string& launcher, control::Plane& plane,
          control::NodeId peer)
      : probe_(probe), requests_(launcher, ""), plane_(plane), peer_(peer) {}
  Lookout(const Lookout&) = delete;
  Lookout& operator=(const Lookout&) = delete;
  ~Lookout() { plane_.discard(topic_); }

  [[nodiscard]] std::uint64_t topic() const { return topic_; }

  bool should_stop(std::uint64_t progress, std::uint64_t peers_topic) {
    const bool by_caller = probe_.watch != nullptr && probe_.watch(probe_.context, progress) != 0;
    if (stops_) return true;
    stops_ = by_caller || is_requested();
    if (stops_) plane_.post({peer_}, peers_topic, {});
    stops_ = stops_ || peer_has_stopped();
    return stops_;
  }

 private:
  [[nodiscard]] bool is_requested() const {
    try {
      requests_.check();
      return false;
    } catch (const Error&) {
      return true;
    }
  }

  bool peer_has_stopped() {
    try {
      return plane_.collect(peer_, topic_, Clock::now()).has_value();
    } catch (const Error&) {
      return false;  // it has gone, which the probe finds out if that matters
    }
  }

  const boltccl_probe_t& probe_;
  bootstrap::StopRequests requests_;
  control::Plane& plane_;
  control::NodeId peer_;
  std::uint64_t topic_ = control::random_value<std::uint64_t>();
  bool stops_ = false;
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
  if (!(probe.longest_step >= 0)) {
    fail(BOLTCCL_INVALID_ARGUMENT, "probe.longest_step is {}, but must be 0 or more",
         probe.longest_step);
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
  Lookout lookout(probe, settings.launcher, plane, terms.peer_node);
  const auto theirs = control::decode<Wish>(
      bootstrap::MailPairing(terms, plane, nullptr)
          .exchange(control::encode(Wish{device, probe.round_trips, probe.stream_bytes,
                                         probe.curve_trips, lookout.topic()})));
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
  const thunderbolt::ProbeEffort effort = {
      probe.round_trips, probe.stream_bytes, probe.curve_trips, checked_wait(probe.longest_step),
      [&](std::uint64_t progress) { return lookout.should_stop(progress, theirs.stop_topic); }};
  const thunderbolt::ProbeReport report =
      thunderbolt::probe(pairing, bootstrap::thunderbolt_options(settings), effort);
  store(report, probe);
  if (!report.error.empty()) throw Error(BOLTCCL_LINK_FAILED, report.error);
  if (!report.is_cancelled) return;
  fail(BOLTCCL_ABORTED, "the probe of {} was cancelled{}", device,
       report.is_left_open ? ", and its cable carried too little to close the link" : "");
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
