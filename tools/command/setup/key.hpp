// The job key, which every host must share. It travels only on standard streams, and stays unseen.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "command/setup/plan.hpp"

namespace boltccl::command::setup {

inline constexpr const char* print_key = "cat ~/.config/boltccl/key";

struct KeyFile {
  std::string host;
  std::optional<std::string> text = {};  // none if there is no file; empty if it is no usable key
  bool is_private = true;
};

// A host that does not answer is left out, and becomes one of the plan's obstacles.
std::vector<KeyFile> read_keys(const Words& hosts, Seconds limit, Plan& plan);

// Spreads the key that most hosts have, so that fewest change.
void plan_keys(const std::vector<KeyFile>& keys, Plan& plan);

}  // namespace boltccl::command::setup
