// The flags of `boltccl bench`, as the user gave them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "command/launch/job.hpp"

namespace boltccl::command {

// Whose time counts, numbered as in nccl-tests.
enum class Average : std::uint8_t { rank_0, mean, fastest, slowest };

struct BenchOptions {
  LaunchOptions launch;
  std::string operation;

  std::optional<std::string> min_bytes;
  std::optional<std::string> max_bytes;
  std::optional<std::string> step_bytes;
  std::optional<int> step_factor;
  std::vector<std::string> sizes;
  std::optional<std::string> model;

  std::optional<std::string> type;
  std::string op = "sum";
  std::optional<std::string> root;
  std::string placement = "both";
  std::string algorithm;
  std::string compression = "none";

  int iterations = 0;  // a batch; 0 leaves it to the timer
  int warm_ups = 1;
  int checks = 1;
  int seed = 0;
  Average average = Average::slowest;

  bool plan = false;
  bool progress = false;
  std::string json_path;
  std::string html_path;
  std::string compare_path;
};

}  // namespace boltccl::command
