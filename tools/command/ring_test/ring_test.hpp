// `boltccl ring-test`, which docs/ring-test.md describes.
#pragma once

#include <string>
#include <vector>

#include "command/launch/job.hpp"

namespace boltccl::command::ring_test {

struct Options {
  LaunchOptions launch;
  double duration = 0;  // seconds of soaking
  double timeout = 3;   // seconds of silence after which a cable is dead
  bool progress = false;
  std::string json_path;
  std::string html_path;
};

// Unless this process is already a rank, it starts ranks that run this program with the same
// `arguments`. Returns the exit status.
int run(const Options& options, const std::vector<std::string>& arguments);

}  // namespace boltccl::command::ring_test
