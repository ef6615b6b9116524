// The flags of every command that starts ranks.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "command/launch/hostfile.hpp"
#include "command/launch/simulation.hpp"

namespace boltccl::command {

using Variables = std::map<std::string, std::string>;

struct LaunchOptions {
  std::optional<int> ranks;
  std::string transport;  // empty leaves it to BOLTCCL_TRANSPORT
  bool tag_output = false;
  bool no_bind = false;
  std::string directory;
  std::vector<std::string> variables;  // NAME or NAME=VALUE
  std::string hostfile;
  std::string remote_command;
  SimulationOptions simulation;

  std::optional<Hostfile> hosts;  // from settle_launch

  [[nodiscard]] int rank_count() const { return ranks.value_or(2); }
};

// Reads the hostfile or the simulated cabling, either of which may decide the number of ranks. Not
// for a process that is itself a rank. `timed` is as for settle_simulation.
void settle_launch(LaunchOptions& options, bool timed);

// Names the MPI library that MLX loads.
inline constexpr const char* mlx_library_variable = "MLX_MPI_LIBNAME";

// What every rank gets on top of its host's environment, with a new job key.
Variables job_variables(const LaunchOptions& options);

}  // namespace boltccl::command
