#pragma once

#include <string>

#include "command/bench/report.hpp"

namespace boltccl::command {

// The format is described in docs/command.md.
std::string json_text(const Report& report);

}  // namespace boltccl::command
