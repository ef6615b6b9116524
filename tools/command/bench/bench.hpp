#pragma once

#include <string>
#include <vector>

#include "command/bench/options.hpp"

namespace boltccl::command {

// `boltccl bench`. Unless this process is already a rank, it starts ranks that run this program
// with the same `arguments`. Returns the exit status.
int run_bench(const BenchOptions& options, const std::vector<std::string>& arguments);

}  // namespace boltccl::command
