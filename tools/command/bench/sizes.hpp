#pragma once

#include <cstddef>
#include <vector>

#include "command/bench/options.hpp"

namespace boltccl::command {

// The bytes of the larger buffer in each row, from --sizes or from -b, -e, -i and -f.
std::vector<std::size_t> chosen_sizes(const BenchOptions& options);

// Refuses a size for which `ranks` ranks on this machine would have to swap.
void require_memory(std::size_t bytes, int ranks);

}  // namespace boltccl::command
