#pragma once

#include <vector>

#include "command/setup/plan.hpp"

namespace boltccl::command::setup {

struct Applied {
  std::vector<Step> done;
  std::vector<Step> doubtful;  // begun, with no word of how they ended
  Words failures;

  // The undo of all that ran or may have, and how far it got of `planned` steps.
  [[nodiscard]] std::string account(std::size_t planned) const;
};

// Changes nothing unless sudo works on every host that needs it, and stops at the first failure.
// Ctrl-C stops it too, once the commands that are under way have ended; a second one does not wait.
Applied apply_steps(const std::vector<Step>& steps, Seconds limit);

}  // namespace boltccl::command::setup
