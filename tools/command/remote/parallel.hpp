// Short scripts on many hosts at once.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "platform/clock.hpp"

namespace boltccl::command::remote {

// Of each stream. A script that prints more is ended.
inline constexpr std::size_t most_output_bytes = std::size_t{8} << 20;

struct Task {
  std::string host;
  std::string script;
  std::string input = {};  // a few kilobytes at most; the place for a secret
};

struct Outcome {
  std::optional<int> status;  // none if it had to be ended
  std::string output;
  std::string errors;

  // Why the task did not succeed, in one line.
  [[nodiscard]] std::string cause() const;
};

// Returns an outcome for each task, within `limit` whatever the hosts do.
std::vector<Outcome> run_on_hosts(const std::vector<Task>& tasks, Seconds limit);

}  // namespace boltccl::command::remote
