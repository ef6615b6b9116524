#pragma once

#include <vector>

#include "command/setup/plan.hpp"

namespace boltccl::command::setup {

struct Applied {
  std::vector<Step> done;
  Words failures;
};

// Changes nothing unless sudo works on every host that needs it, and stops at the first failure.
Applied apply_steps(const std::vector<Step>& steps, Seconds limit);

}  // namespace boltccl::command::setup
