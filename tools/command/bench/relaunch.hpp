// For the commands whose ranks are this same program.
#pragma once

#include <string>
#include <vector>

#include "command/launch/job.hpp"
#include "platform/inherited_file.hpp"

namespace boltccl::command {

// `arguments` begin with the subcommand, which must have a --progress flag. The `reports` that a
// rank sends home are saved here; an empty path stands for none.
Job job_of_this_program(const LaunchOptions& options, const std::vector<std::string>& arguments,
                        std::vector<std::string> reports);

// Refuses a --ranks that contradicts the launcher.
void require_launched_ranks(const LaunchOptions& options, int launched);

// Either path may be empty. With a courier it is the launcher that saves them, and has checked.
void require_reports_savable(const LaunchOptions& options, const std::string& json_path,
                             const std::string& html_path);

// For rank 0: a copy of the file that the launcher gave as the job's `input_path`.
platform::InheritedFile copy_of_input();

}  // namespace boltccl::command
