// Runs a job's ranks as the hosts of a simulated cluster.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "command/timing/method.hpp"
#include "platform/inherited_file.hpp"
#include "sim/cluster.hpp"

namespace boltccl::command {

struct LaunchOptions;

struct SimulationOptions {
  std::optional<std::string> cabling;  // mesh, ring or a file
  std::optional<int> cables;
  std::optional<std::string> profile;
  std::optional<double> slow_down;
  std::optional<double> post_cost_us;
  bool no_delay = false;

  std::optional<sim::Spec> spec;  // from settle_simulation
};

// Turns the flags into a cluster's description, which may decide the number of ranks. Buffer checks
// cost CPU time, so a job that is `timed` goes without them.
void settle_simulation(LaunchOptions& options, bool timed);

// For a rank: the clock that gives true times on the wire that the launcher made, if any.
timing::Clock clock_of_rank(const SimulationOptions& options);

// Does nothing for a job that is not simulated.
class Simulation {
 public:
  explicit Simulation(const SimulationOptions& options);

  void set_variables(int rank, std::map<std::string, std::string>& variables) const;
  // Reports broken rules and leaked objects, and returns the job's status in view of them.
  [[nodiscard]] int judge(int status, bool was_interrupted) const;

 private:
  std::optional<sim::Cluster> cluster_;
  std::optional<platform::InheritedFile> hostfile_;
};

}  // namespace boltccl::command
