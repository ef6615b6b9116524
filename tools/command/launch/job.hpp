// Starts the ranks of a job and sees them all to their end.
#pragma once

#include <string>
#include <vector>

#include "command/launch/options.hpp"

namespace boltccl::command {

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
