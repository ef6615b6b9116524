// What a simulated cluster is made of. docs/simulator.md is the manual.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace boltccl::sim {

inline constexpr int max_hosts = 32;
inline constexpr int max_cables = 128;
inline constexpr int max_cables_per_pair = 8;
inline constexpr int max_name_length = 63;

enum class Profile : std::uint8_t {
  macos26_2,    // as macos26, but a message of more than one frame stalls
  macos26,      // 10 queue pairs a device
  macos27,      // 3
  macos27_two,  // 3 reported, 2 free
  macos27_one,  // 3 reported, 1 free
  tn3205,       // only what Apple's technote says
};
inline constexpr std::array<std::string_view, 6> profile_names = {"26.2",   "26",     "27",
                                                                  "27-two", "27-one", "tn3205"};

// One direction of a cable.
struct Wire {
  double latency_us = 6;
  double gigabytes_per_second = 9.2;
};

struct Cable {
  std::array<int, 2> hosts = {};
  std::array<Wire, 2> wires = {};           // wires[i] leaves hosts[i]
  std::array<std::string, 2> devices = {};  // named rdma_enN if left empty
};

enum class FaultKind : std::uint8_t {
  // These act on what one end sends.
  drop_without_receive,  // a send that finds no receive posted vanishes, where it would wait
  kill_without_receive,  // and so does all that follows it on that queue pair
  dead_queue_pair,       // a queue pair connected from now on loses messages over `value` bytes
  one_way,               // every message completes at the sender and vanishes
  stall,                 // a message of more than max(`value`, 1) frames blocks its queue pair
  lose_frame,            // a message loses its first frame, which shifts all later ones
  corrupt_frame,         // a bit flips in byte `value` (modulo the length) of a message
  repeat,                // a message arrives twice
  slow,                  // latency and time on the wire are multiplied by `value`
  idle_expiry,           // a queue pair that was idle for `value` real seconds loses all it sends
  // These cut the whole cable, and for good for the queue pairs that were connected.
  peer_death,     // nothing completes any more, yet the ports stay active
  unplug,         // nothing completes any more, and the ports are down
  crash_in_post,  // as unplug, and a post on a cut queue pair raises SIGSEGV
  port_down,      // as unplug; the name for a cable that is down from the start
  no_devices,     // the end is not listed, and the port at the other end is down
  // These change one end's GID table, which otherwise has its IPv4 address at index 1.
  ipv4_at_index_2,
  no_ipv4,
};
inline constexpr std::array<std::string_view, 17> fault_names = {"drop_without_receive",
                                                                 "kill_without_receive",
                                                                 "dead_queue_pair",
                                                                 "one_way",
                                                                 "stall",
                                                                 "lose_frame",
                                                                 "corrupt_frame",
                                                                 "repeat",
                                                                 "slow",
                                                                 "idle_expiry",
                                                                 "peer_death",
                                                                 "unplug",
                                                                 "crash_in_post",
                                                                 "port_down",
                                                                 "no_devices",
                                                                 "ipv4_at_index_2",
                                                                 "no_ipv4"};

inline constexpr int all = -1;
constexpr bool matches(int wanted, int index) { return wanted == all || wanted == index; }

inline constexpr std::uint64_t forever = std::numeric_limits<std::int64_t>::max();

// A fault is set at each cable end that matches both `cable` and `host`, and counts there alone.
struct Fault {
  FaultKind kind = FaultKind::unplug;
  int cable = all;                // an index into Spec::cables
  int host = all;                 // the end at this host, and so the direction that leaves it
  std::uint64_t after = 0;        // the end first sends this many more messages unharmed
  std::uint64_t times = forever;  // how many messages it hits; for dead_queue_pair, queue pairs
  double value = 0;
};

struct Spec {
  int hosts = 0;
  std::vector<Cable> cables = {};
  Profile profile = Profile::macos27;
  std::vector<Fault> faults = {};
  std::vector<std::array<int, 2>> crossed = {};  // pairs of cables, as for Cluster::cross

  bool delay = true;        // false: the wire takes no time, and the device reads no clock
  double slow_down = 1;     // multiplies every simulated time
  double post_cost_us = 0;  // charged for each post call, however long its list

  // Whether a queue is granted at least 1023 frames. By default only the tn3205 profile does so.
  std::optional<bool> round_depths = {};
  bool check_buffers = true;       // compare each send's buffer, and spoil each receive's
  bool abort_on_violation = true;  // a violation is recorded and printed in any case

  // Each host numbers its devices from rdma_en<first_device>. With `unique_names` the numbers run
  // on through the cluster, so that one process can play every host.
  bool unique_names = false;
  int first_device = 2;
};

// Cables are in the order 0-1, 0-2, ..., 1-2, ..., with those of one pair next to each other.
Spec mesh(int hosts, int cables_per_pair = 1);
// Cables are in the order 0-1, 1-2, ..., and last to 0. A ring of two is a mesh of two.
Spec ring(int hosts, int cables_per_pair = 1);
// A cluster in JSON, or the plain cabling of an MLX hostfile or device matrix.
Spec read_spec(const std::filesystem::path& file);

Profile parse_profile(std::string_view name);
FaultKind parse_fault_kind(std::string_view name);

// Throws an Error that names what is out of range.
void validate(const Spec& spec);
void validate(const Fault& fault, const Spec& spec);
void validate_crossing(int cable, int other_cable, const Spec& spec);

}  // namespace boltccl::sim
