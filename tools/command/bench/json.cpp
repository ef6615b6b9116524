#include "command/bench/json.hpp"

#include <array>
#include <cstdlib>

#include "command/bench/provenance.hpp"

namespace boltccl::command {
namespace {

// The flag wins over the variable, as it does in the library.
std::string setting(const std::string& flag, const char* variable) {
  if (!flag.empty()) return flag;
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "auto";
}

Json settings(const BenchOptions& options) {
  constexpr std::array averages = {"rank 0", "mean", "fastest", "slowest"};
  return {{"transport", setting(options.launch.transport, "BOLTCCL_TRANSPORT")},
          {"algorithm", setting(options.algorithm, "BOLTCCL_ALGORITHM")},
          {"compression", options.compression},
          {"iterations", options.iterations != 0 ? Json(options.iterations) : Json()},
          {"warm_ups", options.warm_ups},
          {"checks", options.checks},
          {"seed", options.seed},
          {"average", averages[static_cast<std::size_t>(options.average)]}};
}

Json figures(const std::optional<Figures>& measured) {
  if (!measured) return {};
  return {{"fresh_us", measured->fresh},
          {"steady_us", measured->steady},
          {"p50_us", measured->single.p50},
          {"p99_us", measured->single.p99},
          {"algbw_gb_s", measured->algorithm_bandwidth},
          {"busbw_gb_s", measured->bus_bandwidth},
          {"calls_per_batch", measured->calls_per_batch},
          {"wrong", or_null(measured->wrong)}};
}

Json result(const Operation& operation, const Row& row) {
  return {{"bytes", row.what.bytes},
          {"count", row.what.count},
          {"type", operation.moves_data() ? Json(boltccl_type_name(row.what.type)) : Json()},
          {"op", row.what.op ? Json(boltccl_op_name(*row.what.op)) : Json()},
          {"root", or_null(row.what.root)},
          {"out_of_place", figures(row.out_of_place)},
          {"in_place", figures(row.in_place)}};
}

Json token_cost(const TokenCost& cost) {
  return {{"model", cost.model.name},
          {"phase", cost.phase.name},
          {"tokens", cost.phase.tokens},
          {"bytes", cost.bytes},
          {"calls", cost.model.calls_per_pass()},
          {"call_us", cost.call_us},
          {"token_us", cost.token_us}};
}

}  // namespace

std::string json_text(const Report& report) {
  Json file = json_head(bench_format, bench_format_version, report.hosts, report.clock,
                        report.options.launch.simulation);
  file.update({{"operation", report.sweep.operation->name},
               {"settings", settings(report.options)},
               {"plan", report.plan},
               {"wrong", report.wrong()}});
  for (const char* list : {"links", "results", "models"}) file[list] = Json::array();

  for (std::size_t rank = 0; rank < report.hosts.size(); ++rank) {
    const Host& host = report.hosts[rank];
    for (std::size_t peer = rank + 1; peer < report.hosts.size(); ++peer) {
      file["links"].push_back({{"ranks", {rank, peer}}, {"transport", host.transports[peer]}});
    }
  }
  for (const Row& row : report.rows) {
    file["results"].push_back(result(*report.sweep.operation, row));
  }
  for (const TokenCost& cost : report.token_costs()) file["models"].push_back(token_cost(cost));
  return json_file_text(file);
}

}  // namespace boltccl::command
