// What a run found, which the table and the JSON file both present.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "command/bench/hosts.hpp"
#include "command/bench/sweep.hpp"
#include "command/timing/method.hpp"

namespace boltccl::command {

// Times are microseconds a call.
struct Figures {
  double steady = 0;
  double fresh = 0;
  timing::Percentiles single;
  double algorithm_bandwidth = 0;  // GB/s, from the steady time, as in nccl-tests
  double bus_bandwidth = 0;
  int calls_per_batch = 0;
  std::optional<std::uint64_t> wrong;  // elements, over all ranks and checks
};

struct Row {
  Case what;
  std::optional<Figures> out_of_place;
  std::optional<Figures> in_place;

  // For where there is room for only one placement.
  [[nodiscard]] const Figures& first() const { return out_of_place ? *out_of_place : *in_place; }
};

// The communication in one pass through a model, from fresh times.
struct TokenCost {
  Model model;
  Phase phase;
  std::size_t bytes = 0;  // a call
  double call_us = 0;
  double token_us = 0;
};

struct Report {
  const BenchOptions& options;
  const Sweep& sweep;
  const timing::Clock& clock;
  std::vector<Host> hosts;  // of each rank
  std::string plan;
  std::vector<Row> rows = {};

  [[nodiscard]] std::uint64_t wrong() const;
  [[nodiscard]] std::vector<TokenCost> token_costs() const;
};

}  // namespace boltccl::command
