#include "command/bench/relaunch.hpp"

#include <unistd.h>

#include <iostream>
#include <sstream>

#include "command/output.hpp"
#include "command/status.hpp"
#include "platform/process.hpp"

namespace boltccl::command {

Job job_of_this_program(const LaunchOptions& options, const std::vector<std::string>& arguments,
                        std::vector<std::string> reports) {
  Job job{options, {platform::executable_path()}, false};
  std::erase(reports, "");
  job.courier = std::make_shared<Courier>(reports);
  job.options.variables.push_back(fmt::format("{}={}", courier_variable, job.courier->mark()));
  // The ranks get those variables by their environment, where `ps` does not show them.
  bool is_value = false;
  for (const std::string& word : arguments) {
    const bool is_variable = is_value || word == "--env" || word.starts_with("--env=");
    is_value = !is_value && word == "--env";
    if (!is_variable) job.arguments.push_back(word);
  }
  // The ranks write to pipes, and cannot see the terminal for themselves.
  if (::isatty(STDERR_FILENO)) job.arguments.insert(job.arguments.begin() + 2, "--progress");
  return job;
}

void require_launched_ranks(const LaunchOptions& options, int launched) {
  if (options.ranks.value_or(launched) == launched) return;
  refuse("--ranks is {}, but the launcher started {}", *options.ranks, launched);
}

void require_reports_savable(const LaunchOptions& options, const std::string& json_path,
                             const std::string& html_path) {
  if (has_courier()) return;
  if (!json_path.empty()) require_savable(json_path);
  if (!html_path.empty()) require_savable(html_path);
  require_different(
      {{"--hostfile", options.hostfile}, {"--json", json_path}, {"--html", html_path}});
}

platform::InheritedFile copy_of_input() {
  std::ostringstream text;
  text << std::cin.rdbuf();
  return platform::InheritedFile(text.str());
}

}  // namespace boltccl::command
