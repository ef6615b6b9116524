// `boltccl plan`: what a job would do, without running it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "command/launch/job.hpp"

namespace boltccl::command {

struct PlanOptions {
  LaunchOptions launch;
  std::optional<std::string> hostfile;
  std::string algorithm;
  std::optional<std::string> collective;
  std::vector<std::string> sizes;
  int root = 0;
  std::optional<std::string> json_path;
};

int run_plan(PlanOptions options);

}  // namespace boltccl::command
