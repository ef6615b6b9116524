// boltccl setup
#pragma once

#include <string>

#include "command/doctor/doctor.hpp"

namespace boltccl::command::setup {

struct Options {
  doctor::Source source;
  std::string subnet;
  bool apply = false;
};

// Returns the exit status.
int run(const Options& options);

}  // namespace boltccl::command::setup
