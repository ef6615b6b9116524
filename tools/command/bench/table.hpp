// A report as text: nccl-tests' thirteen columns and then ours. All other lines begin with '#'.
#pragma once

#include <string>

#include "command/bench/report.hpp"

namespace boltccl::command {

std::string table_head(const Report& report);
std::string table_row(const Report& report, const Row& row);
std::string table_foot(const Report& report);

}  // namespace boltccl::command
