#include "command/bench/json.hpp"

#include <fmt/chrono.h>
#include <nlohmann/json.hpp>

#include <array>
#include <cstdlib>
#include <ctime>

namespace boltccl::command {
namespace {

using Json = nlohmann::ordered_json;

// Rises when a field is removed or changes its meaning.
constexpr int format_version = 1;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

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
          {"iterations", options.iterations != 0 ? Json(options.iterations) : Json()},
          {"warm_ups", options.warm_ups},
          {"checks", options.checks},
          {"seed", options.seed},
          {"average", averages[static_cast<std::size_t>(options.average)]}};
}

Json simulation_flags(const SimulationOptions& flags) {
  if (!flags.cabling) return {};
  return {{"cabling", *flags.cabling},
          {"cables", or_null(flags.cables)},
          {"profile", or_null(flags.profile)},
          {"post_cost_us", or_null(flags.post_cost_us)},
          {"no_delay", flags.no_delay}};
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
  Json file = {{"format", "boltccl bench"},
               {"format_version", format_version},
               {"boltccl_version", boltccl_version()},
               {"date", fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)))},
               {"operation", report.sweep.operation->name},
               {"ranks", report.hosts.size()},
               {"simulated", report.clock.simulated()},
               {"slowdown", report.clock.slowdown()},
               {"simulation", simulation_flags(report.options.launch.simulation)},
               {"settings", settings(report.options)},
               {"plan", report.plan},
               {"wrong", report.wrong()}};
  for (const char* list : {"hardware", "links", "results", "models"}) file[list] = Json::array();

  for (std::size_t rank = 0; rank < report.hosts.size(); ++rank) {
    const Host& host = report.hosts[rank];
    file["hardware"].push_back({{"rank", rank},
                                {"host", host.name},
                                {"system", host.system},
                                {"processor", host.processor},
                                {"cores", host.cores}});
    for (std::size_t peer = rank + 1; peer < report.hosts.size(); ++peer) {
      file["links"].push_back({{"ranks", {rank, peer}}, {"transport", host.transports[peer]}});
    }
  }
  for (const Row& row : report.rows) {
    file["results"].push_back(result(*report.sweep.operation, row));
  }
  for (const TokenCost& cost : report.token_costs()) file["models"].push_back(token_cost(cost));
  return file.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace boltccl::command
