// For the commands whose ranks are this same program.
#pragma once

#include <string>
#include <vector>

#include "command/launch/job.hpp"

namespace boltccl::command {

// `arguments` begin with the subcommand, which must have a --progress flag.
Job job_of_this_program(const LaunchOptions& options, const std::vector<std::string>& arguments);

// Refuses a --ranks that contradicts the launcher.
void require_launched_ranks(const LaunchOptions& options, int launched);

// Whether a path means to the ranks what it means to the launcher.
inline bool ranks_share_our_files(const LaunchOptions& options) {
  return !options.hosts && options.directory.empty();
}

// Either path may be empty.
void require_reports_savable(const std::string& json_path, const std::string& html_path);

}  // namespace boltccl::command
