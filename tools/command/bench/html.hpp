#pragma once

#include <optional>
#include <string>

#include "command/bench/baseline.hpp"
#include "command/bench/report.hpp"

namespace boltccl::command {

std::string html_text(const Report& report, const std::optional<Baseline>& baseline);

}  // namespace boltccl::command
