#include "command/bench/report.hpp"

#include <algorithm>

namespace boltccl::command {

std::uint64_t Report::wrong() const {
  std::uint64_t total = 0;
  for (const Row& row : rows) {
    for (const auto& figures : {row.out_of_place, row.in_place}) {
      if (figures) total += figures->wrong.value_or(0);
    }
  }
  return total;
}

std::vector<TokenCost> Report::token_costs() const {
  std::vector<TokenCost> costs;
  for (const Model& model : sweep.models) {
    for (const Phase& phase : phases) {
      const Row& row = *std::ranges::find(rows, phase.tokens * model.hidden,
                                          [](const Row& each) { return each.what.count; });
      const double call = row.first().fresh;
      const double token = call * model.calls_per_pass() / static_cast<double>(phase.tokens);
      costs.push_back({model, phase, row.what.bytes, call, token});
    }
  }
  return costs;
}

}  // namespace boltccl::command
