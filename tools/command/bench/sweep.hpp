// Turns the flags into the list of cases to measure, and refuses those that make no sense.
#pragma once

#include <boltccl/boltccl.h>

#include <cstddef>
#include <optional>
#include <vector>

#include "command/bench/models.hpp"
#include "command/bench/operations.hpp"
#include "command/bench/options.hpp"

namespace boltccl::command {

// One row of the table.
struct Case {
  boltccl_type_t type = BOLTCCL_FLOAT32;
  std::optional<boltccl_op_t> op;  // for a reduction
  std::optional<int> root;         // for a fixed root
  std::size_t count = 0;           // elements in a block
  std::size_t bytes = 0;           // in the larger buffer
};

struct Sweep {
  const Operation* operation = nullptr;
  std::vector<Case> cases;
  std::vector<Model> models;
  bool out_of_place = true;
  bool in_place = true;

  [[nodiscard]] std::size_t largest_bytes() const;
};

Sweep plan_sweep(const BenchOptions& options, int ranks);

}  // namespace boltccl::command
