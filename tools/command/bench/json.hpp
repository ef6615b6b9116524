#pragma once

#include <string>

#include "command/bench/report.hpp"

namespace boltccl::command {

inline constexpr std::string_view bench_format = "boltccl bench";
// Rises when a field is removed or changes its meaning.
inline constexpr int bench_format_version = 1;

// The format is described in docs/command.md.
std::string json_text(const Report& report);

}  // namespace boltccl::command
