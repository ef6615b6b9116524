// Starts the ranks of a job and sees them all to their end.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "command/launch/simulation.hpp"

namespace boltccl::command {

// The flags of every command that starts ranks.
struct LaunchOptions {
  std::optional<int> ranks;
  std::string transport;  // empty leaves it to BOLTCCL_TRANSPORT
  bool tag_output = false;
  bool no_bind = false;
  SimulationOptions simulation;

  [[nodiscard]] int rank_count() const { return ranks.value_or(2); }
};

struct Job {
  LaunchOptions options;
  std::vector<std::string> arguments;
  bool reads_input = true;
  bool keep_going = false;
};

// Returns the first failing rank's status, or 0. If a signal stops the job, this process ends by
// that signal too, once the ranks are gone.
int run_job(const Job& job);

// Whether a launcher, ours or another, started this process as a rank.
bool is_launched_rank();

}  // namespace boltccl::command
