// What ring-test knows of the links. Every rank keeps the same survey, and so takes the same steps.
#pragma once

#include <boltccl/probe.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "command/bench/hosts.hpp"
#include "command/ring_test/ring_test.hpp"

namespace boltccl::command::ring_test {

enum class Health : std::uint8_t { untested, sound, slow, corrupting, one_way, crossed, dead };

std::string_view name_of(Health health);

struct End {
  int rank = 0;
  std::string device;  // empty unless the link is a cable
  unsigned port = 0;   // as macOS numbers it; 0 if unknown

  bool operator==(const End&) const = default;
};

// The lower rank is first.
using Ends = std::array<End, 2>;

// Traffic from one end to the other. Rates are in GB/s, and 0 until measured.
struct Direction {
  double best_rate = 0;
  double loaded_rate = 0;  // the best while all links were busy
  int errors = 0;          // probes that failed
  bool at_fault = false;
};

struct Link {
  Ends ends;
  Health health = Health::untested;
  std::array<Direction, 2> from = {};
  double latency_us = 0;  // the best of the probes' medians
  std::array<double, BOLTCCL_PROBE_CURVE_POINTS> curve_us = {};
  std::uint64_t bytes_checked = 0;
  int probes = 0;
  int rebuilds = 0;
  std::optional<std::array<boltccl_probe_t, 2>> opened =
      {};  // the last probe that reached the devices

  std::string error = {};      // as the probe worded it
  std::string failed_in = {};  // the stage
  bool unreachable = false;    // both ports are up, but do not answer each other
  std::array<std::optional<End>, 2> leads_to = {};  // for a crossed cable, if found

  [[nodiscard]] bool carries_data() const { return health <= Health::slow; }
  [[nodiscard]] bool is_faulty() const { return health > Health::sound; }
};

struct Stage {
  std::string name;
  std::size_t links = 0;
  double seconds = 0;
};

struct BridgeLoop {
  std::string what;
  std::string fix;
};

struct Survey {
  const Options& options;
  timing::Clock clock;
  std::string transport;
  std::vector<Host> hosts = {};
  std::vector<Link> links = {};
  std::vector<Stage> stages = {};
  std::vector<int> lost_ranks = {};
  std::vector<BridgeLoop> bridge_loops = {};
  std::string cut_short = {};  // why the stages did not all run

  [[nodiscard]] bool has_cables() const { return transport == "thunderbolt"; }
  [[nodiscard]] std::string_view noun() const { return has_cables() ? "cable" : "link"; }
  [[nodiscard]] std::string host_name(int rank) const;
  [[nodiscard]] std::string end_name(const End& end) const;
  [[nodiscard]] std::vector<int> ranks_without_links() const;
  [[nodiscard]] std::size_t faulty_links() const;
  [[nodiscard]] std::uint64_t bytes_checked() const;
  [[nodiscard]] bool is_sound() const;
};

// Each cable, or else each pair of ranks.
std::vector<Link> list_links(const std::vector<Host>& hosts, bool cables);

}  // namespace boltccl::command::ring_test
