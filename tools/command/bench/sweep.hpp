// Turns the flags into the list of cases to measure, and refuses those that make no sense.
#pragma once

#include <boltccl/boltccl.h>

#include <cstddef>
#include <optional>
#include <vector>

#include "command/bench/models.hpp"
#include "command/bench/options.hpp"
#include "command/timing/workload.hpp"

namespace boltccl::command {

using timing::Case;  // one row of the table
using timing::Operation;
using timing::operations;

struct Sweep {
  const Operation* operation = nullptr;
  std::vector<Case> cases;
  std::vector<Model> models;
  bool out_of_place = true;
  bool in_place = true;
  boltccl_compression_t compression = BOLTCCL_COMPRESS_NONE;

  [[nodiscard]] std::size_t largest_bytes() const;
};

Sweep plan_sweep(const BenchOptions& options, int ranks);

}  // namespace boltccl::command
