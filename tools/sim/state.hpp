// The shared memory of a simulated cluster: a Header, a Port for each cable end, and then a pool of
// Endpoints. All of it starts as zeroes, and nothing in it is a lock that anyone waits for, so a
// process may be stopped or killed at any instruction.
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "platform/liveness.hpp"
#include "platform/memory.hpp"
#include "sim/rules.hpp"
#include "sim/spec.hpp"

namespace boltccl::sim {

inline constexpr const char* cluster_variable = "BOLTCCL_SIM_CLUSTER";  // descriptor:identity
inline constexpr const char* host_variable = "BOLTCCL_SIM_HOST";        // a number, or "all"

inline constexpr std::uint32_t frame_bytes = 4096;
inline constexpr std::uint32_t max_depth = 4095;
// A frame is either in the sender's queue or matched to a posted receive.
inline constexpr std::uint32_t ring_frames = 2 * (max_depth + 1);

using Nanoseconds = std::int64_t;
Nanoseconds now();

using platform::is_alive;

// Device objects of one kind. Each slot names the process that holds it, so the objects of a dead
// process can be taken over.
class Slots {
 public:
  static constexpr int capacity = 100;

  // Returns null if living processes hold `limit` slots.
  std::atomic<pid_t>* claim(int limit);
  [[nodiscard]] int live() const;
  [[nodiscard]] int abandoned() const;

 private:
  std::array<std::atomic<pid_t>, capacity> holders_;
  std::atomic<int> taken_over_;
};

struct Limits {
  int reported_queue_pairs;
  int queue_pairs;
  int reported_domains;  // protection domains and completion queues have equal limits
  int domains;
};
Limits limits_of(Profile profile);

struct Frame {
  std::uint16_t block;  // where in the endpoint's payload it lies
  std::uint16_t bytes;
  std::uint16_t frames_left;  // of its message, counting itself
  std::uint16_t damage;       // 1 + the offset of a byte that arrives corrupted, or 0
};

struct FrameTimes {
  Nanoseconds posted;
  Nanoseconds left;
  Nanoseconds arrived;
};

// A count with one writer at a time, which therefore needs no locked instruction.
class Tally {
 public:
  void add(std::uint64_t amount) { count_.store(get() + amount, std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t get() const { return count_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> count_;
};

// What the other end can see of a queue pair. Frames are numbered from 0 in each direction.
struct Endpoint {
  // It is free once both have left: frames in flight outlive the queue pair that sent them.
  std::atomic<pid_t> owner;
  std::atomic<pid_t> visitor;
  std::atomic<std::uint32_t> number;        // unique in the cluster; 0 once destroyed
  std::atomic<std::uint32_t> connected_to;  // the other end's number, from RTR on
  std::atomic<bool> harmed;                 // a fault hit something that it sent

  alignas(platform::cache_line) std::atomic<std::uint64_t> published;  // frames that it has sent
  alignas(platform::cache_line) std::atomic<std::uint64_t> scheduled;  // of those, given times
  std::atomic<bool> scheduling;
  alignas(platform::cache_line) std::atomic<std::uint64_t> offered;  // frames of its receives
  std::atomic<std::uint64_t> consumed;                               // of those, filled

  // These run on when the endpoint is reused.
  alignas(platform::cache_line) Tally messages;
  Tally message_frames;
  Tally message_bytes;
  Tally post_calls;
  Tally sends_without_receive;
  Tally messages_harmed;

  alignas(platform::cache_line) std::array<Frame, ring_frames> frames;
  std::array<FrameTimes, ring_frames> times;
  std::array<Nanoseconds, ring_frames> offered_at;
  alignas(frame_bytes) std::array<std::byte, ring_frames * frame_bytes> payload;

  // Visits `count` frames from `first` on, in as few pieces of memory as it can, since one long
  // copy is quicker than many. Each piece comes with its offset in the message's buffer.
  template <class Visit>
  void for_each_piece(std::uint64_t first, std::uint32_t count, Visit visit) {
    for (std::uint32_t index = 0; index < count;) {
      const std::size_t offset = index * frame_bytes;
      const std::size_t start = frames[(first + index) % ring_frames].block * frame_bytes;
      std::size_t end = start;
      for (; index < count; ++index) {
        const Frame frame = frames[(first + index) % ring_frames];
        if (frame.block * frame_bytes != end) break;
        end += frame.bytes;
      }
      visit(offset, std::span(payload).subspan(start, end - start));
    }
  }
};

struct Switch {
  std::atomic<std::int64_t> messages_before;
  std::atomic<std::int64_t> times;
  std::atomic<double> value;
  std::atomic<Nanoseconds> since;
};

constexpr std::uint32_t bit(FaultKind kind) { return 1U << static_cast<unsigned>(kind); }
inline constexpr std::uint32_t downing_faults =
    bit(FaultKind::unplug) | bit(FaultKind::crash_in_post) | bit(FaultKind::port_down) |
    bit(FaultKind::no_devices);
inline constexpr std::uint32_t cutting_faults = downing_faults | bit(FaultKind::peer_death);

// One end of a cable, which is one device. Ports 2c and 2c + 1 are the ends of cable c.
struct Port {
  // The slots keep this, which each message writes, away from what each poll reads.
  alignas(platform::cache_line) std::atomic<Nanoseconds> busy_until;

  Slots contexts;
  Slots protection_domains;
  Slots memory_regions;
  Slots completion_queues;
  Slots queue_pairs;
  std::atomic<std::uint64_t> queue_pairs_created;

  std::array<char, max_name_length + 1> name;
  int index;
  int host;
  double latency_ns;  // of the direction that leaves this port, slowed down
  double frame_ns;

  std::atomic<int> far_end;
  std::atomic<std::uint32_t> cuts;     // how often its cable has been cut
  std::atomic<std::uint32_t> pending;  // faults that are counting messages, as bits
  std::atomic<std::uint32_t> active;
  std::array<Switch, fault_names.size()> switches;

  Switch& switch_of(FaultKind kind) { return switches[static_cast<std::size_t>(kind)]; }
  [[nodiscard]] bool has(FaultKind kind) const { return (active & bit(kind)) != 0; }
  // Whether the fault is active and has a hit left, which this uses up.
  bool strikes(FaultKind kind) { return has(kind) && switch_of(kind).times.fetch_sub(1) > 0; }
};

struct Record {
  std::atomic<bool> written;
  Rule rule;
  std::array<char, 510> message;
};

struct alignas(Port) Header {
  std::uint64_t identity;
  std::size_t endpoint_bytes;  // tells a library of another build
  int ports;
  Profile profile;
  bool delay;
  bool round_depths;
  bool check_buffers;
  bool abort_on_violation;
  bool yield_often;  // the wire is slowed down, or there are more hosts than cores
  Nanoseconds post_cost;

  std::atomic<std::uint32_t> last_number;
  std::atomic<std::uint32_t> violations;
  std::array<Record, 64> records;
};

// A mapping of the shared memory.
class State {
 public:
  static std::size_t bytes_for(int ports, Profile profile);

  State(const platform::Descriptor& shared, int ports, Profile profile);

  [[nodiscard]] Header& header() const { return *header_; }
  [[nodiscard]] std::span<Port> ports() const { return ports_; }
  [[nodiscard]] Port& far_end(const Port& port) const { return ports_[port.far_end]; }
  [[nodiscard]] std::span<Endpoint> endpoints(const Port& port) const;
  // The faults that are active at either end of the port's cable.
  [[nodiscard]] std::uint32_t cable_faults(const Port& port) const {
    return port.active | far_end(port).active;
  }

  void activate(Port& port, FaultKind kind) const;
  void cut(Port& port) const;

 private:
  platform::Mapping memory_;
  Header* header_;
  std::span<Port> ports_;
  std::span<Endpoint> endpoints_;
};

}  // namespace boltccl::sim
