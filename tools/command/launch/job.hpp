// Starts the ranks of a job and sees them all to their end.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "command/launch/courier.hpp"
#include "command/launch/options.hpp"

namespace boltccl::command {

struct Job {
  LaunchOptions options;
  std::vector<std::string> arguments;
  bool reads_input = true;
  bool keep_going = false;      // one rank's failure does not stop the rest
  std::string input_path = {};  // a file for rank 0 to read in place of our standard input
  std::shared_ptr<Courier> courier = {};
};

// Returns the first failing rank's status, or 0. If a signal stops the job, this process ends by
// that signal too, once the ranks are gone.
int run_job(const Job& job);

}  // namespace boltccl::command
