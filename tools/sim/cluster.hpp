// Creates and watches a simulated cluster. Link with boltccl_sim_control.
//
// Ranks as processes: start each with environment(host), and let it inherit descriptors().
// Ranks as threads: set Spec::unique_names, and call enter() before they start.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "sim/rules.hpp"
#include "sim/spec.hpp"

namespace boltccl::sim {

struct Objects {
  int contexts = 0;
  int protection_domains = 0;
  int memory_regions = 0;
  int completion_queues = 0;
  int queue_pairs = 0;

  [[nodiscard]] int total() const {
    return contexts + protection_domains + memory_regions + completion_queues + queue_pairs;
  }
};

struct Counters {
  std::uint64_t messages = 0;  // sends posted, with their frames and bytes
  std::uint64_t frames = 0;
  std::uint64_t bytes = 0;
  std::uint64_t post_calls = 0;  // for sends and receives; a linked list is one
  std::uint64_t sends_without_receive = 0;
  std::uint64_t messages_harmed = 0;  // by a fault
  std::uint64_t queue_pairs_created = 0;
};

struct Violation {
  Rule rule;
  std::string message;  // names the rule, the host and the device
};

using Environment = std::vector<std::pair<std::string, std::string>>;

// libboltccl_sim in the library folder beside the running program's folder.
std::filesystem::path find_library();

// A hostfile for the cluster, which declares each cable's speed. Host N is called simulated-N.
std::string hostfile_of(const Spec& spec);

// Any thread may call the methods while ranks run. Where they take a cable and a host, they cover
// the cable ends that match both.
class Cluster {
 public:
  explicit Cluster(Spec spec);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster();

  // With every device named.
  [[nodiscard]] const Spec& spec() const;
  // JSON in the format of MLX_IBV_DEVICES. It does not know of crossed cables.
  [[nodiscard]] std::string device_matrix() const;

  // BOLTCCL_VERBS_LIBRARY, MLX_IBV_DEVICES, and the simulator's own two variables. With `all`, the
  // process sees the devices of every host. The caller adds the rank and the coordinator.
  [[nodiscard]] Environment environment(int host) const;
  // They stay open across exec, and a rank needs them under the same numbers.
  [[nodiscard]] std::vector<int> descriptors() const;
  // Gives this process environment(host) until the cluster is destroyed. It calls setenv.
  void enter(int host = all);

  // Replaces any earlier fault of the same kind at the same ends.
  void inject(const Fault& fault);
  // Clears all faults. Queue pairs that were cut or killed stay so.
  void repair(int cable = all, int host = all);
  // Swaps the plugs at the second hosts of two cables, which cuts both. Connecting by the device
  // matrix then fails with 60. A second call swaps them back.
  void cross(int cable, int other_cable);

  // Held by processes that are alive.
  [[nodiscard]] Objects live_objects(int cable = all, int host = all) const;
  // Left by processes that have ended, except on cables that were cut or hit by a fault.
  [[nodiscard]] Objects leaked_objects() const;
  [[nodiscard]] Counters counters(int cable = all, int host = all) const;
  // The first 64.
  [[nodiscard]] std::vector<Violation> violations() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace boltccl::sim
