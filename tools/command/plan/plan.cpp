#include "command/plan/plan.hpp"

#include <boltccl/plan.h>

#include <nlohmann/json.hpp>

#include <cstdint>
#include <cstdlib>
#include <memory>

#include "command/bench/sizes.hpp"
#include "command/output.hpp"
#include "command/remote/host_list.hpp"
#include "command/status.hpp"
#include "command/timing/operations.hpp"
#include "platform/inherited_file.hpp"
#include "settings/settings.hpp"

namespace boltccl::command {
namespace {

using Json = nlohmann::ordered_json;

// Rises when a field is removed or changes its meaning.
constexpr int format_version = 1;

// The library's message begins with the name of a function that the user never called.
void require(boltccl_result_t result) {
  if (result == BOLTCCL_SUCCESS) return;
  const std::string message = boltccl_last_error();
  throw Error(result,
              message.starts_with("boltccl_") ? message.substr(message.find(' ') + 1) : message);
}

class Plan {
 public:
  explicit Plan(const PlanOptions& options) : root_(options.root) {
    const LaunchOptions& launch = options.launch;
    const bool simulated = launch.simulation.spec.has_value();
    std::optional<platform::InheritedFile> hosts;
    if (simulated) hosts.emplace(sim::hostfile_of(*launch.simulation.spec));
    if (options.hostfile) {
      const std::string text = remote::mlx_text_of(*options.hostfile, launch.ranks);
      settings::Cabling::parse(text, *options.hostfile);  // so that a refusal names the user's file
      hosts.emplace(text);
    }

    boltccl_config_t config = BOLTCCL_CONFIG_INIT;
    config.transport = launch.transport.c_str();
    config.algorithm = options.algorithm.c_str();
    config.hostfile = hosts ? hosts->path().c_str() : "";
    const bool has_hosts = options.hostfile || (!simulated && settings::has_hostfile_variable());
    boltccl_plan_t plan = nullptr;
    require(boltccl_plan_create(&plan, has_hosts ? launch.ranks.value_or(0) : launch.rank_count(),
                                simulated ? 1 : 0, &config));
    plan_.reset(plan);
    require(boltccl_plan_size(plan, &ranks_));
    if (root_ >= ranks_) refuse("the root is {}, but the ranks are 0 to {}", root_, ranks_ - 1);
  }

  [[nodiscard]] int ranks() const { return ranks_; }

  [[nodiscard]] std::string describe() const {
    const char* text = nullptr;
    require(boltccl_plan_describe(plan_.get(), &text));
    return text;
  }

  [[nodiscard]] boltccl_plan_link_t link(int rank, int peer) const {
    boltccl_plan_link_t link{};
    require(boltccl_plan_link(plan_.get(), rank, peer, &link));
    return link;
  }

  [[nodiscard]] boltccl_plan_call_t call(std::string_view collective, std::size_t block) const {
    boltccl_plan_call_t call{};
    require(boltccl_plan_call(plan_.get(), std::string(collective).c_str(), block, root_, &call));
    return call;
  }

 private:
  std::unique_ptr<boltccl_plan, decltype(&boltccl_plan_destroy)> plan_{nullptr,
                                                                       boltccl_plan_destroy};
  int ranks_ = 0;
  int root_;
};

Json links_of(const Plan& plan) {
  Json links = Json::array();
  for (int rank = 0; rank < plan.ranks(); ++rank) {
    for (int peer = rank + 1; peer < plan.ranks(); ++peer) {
      const boltccl_plan_link_t link = plan.link(rank, peer);
      links.push_back({{"ranks", {rank, peer}},
                       {"transport", link.transport},
                       {"fallback", link.fallback != 0},
                       {"used", link.used != 0},
                       {"latency_us", link.latency * 1e6},
                       {"gigabytes_per_second", link.rate / 1e9}});
    }
  }
  return links;
}

Json ranges_of(const Plan& plan) {
  Json ranges = Json::array();
  for (const timing::Operation& operation : timing::operations()) {
    if (operation.name == "send_receive") continue;
    for (std::size_t first = 0;;) {
      const boltccl_plan_call_t call = plan.call(operation.name, first);
      const bool last = call.last_bytes == SIZE_MAX;
      ranges.push_back({{"collective", operation.name},
                        {"first_block_bytes", first},
                        {"last_block_bytes", last ? Json() : Json(call.last_bytes)},
                        {"algorithm", call.algorithm},
                        {"first_us", call.seconds * 1e6}});
      if (last) break;
      first = call.last_bytes + 1;
    }
  }
  return ranges;
}

// Sizes are those of `boltccl bench`, so that the two can be compared row by row.
Json predictions_of(const Plan& plan, const PlanOptions& options) {
  Json predictions = Json::array();
  if (!options.collective && options.sizes.empty()) return predictions;
  const std::string name = options.collective.value_or("all_reduce");
  static_cast<void>(plan.call(name, 0));  // refuses an unknown name
  const auto& operation = *std::ranges::find(timing::operations(), name, &timing::Operation::name);
  BenchOptions sweep;
  sweep.sizes = options.sizes;
  for (const std::size_t bytes :
       operation.moves_data() ? chosen_sizes(sweep) : std::vector<std::size_t>{0}) {
    const boltccl_plan_call_t call = plan.call(name, bytes / operation.blocks(plan.ranks()));
    predictions.push_back({{"collective", name},
                           {"bytes", bytes},
                           {"algorithm", call.algorithm},
                           {"us", call.seconds * 1e6}});
  }
  return predictions;
}

std::string table_of(const Json& predictions) {
  if (predictions.empty()) return "";
  std::string text =
      fmt::format("\n{:<15} {:>12} {:>12}  algorithm\n", "collective", "bytes", "predicted us");
  for (const Json& row : predictions) {
    text += fmt::format("{:<15} {:>12} {:>12.2f}  {}\n", row["collective"].get<std::string>(),
                        row["bytes"].get<std::size_t>(), row["us"].get<double>(),
                        row["algorithm"].get<std::string>());
  }
  return text;
}

}  // namespace

int run_plan(PlanOptions options) {
  if (options.hostfile && options.hostfile->empty()) refuse("--hostfile needs a file's name");
  if (options.json_path) require_savable(*options.json_path);
  require_different(
      {{"--hostfile", options.hostfile.value_or("")}, {"--json", options.json_path.value_or("")}});
  settle_simulation(options.launch, false);
  const Plan plan(options);
  const Json predictions = predictions_of(plan, options);
  print(plan.describe() + table_of(predictions));
  if (options.json_path) {
    const Json file = {{"format", "boltccl plan"},
                       {"format_version", format_version},
                       {"boltccl_version", boltccl_version()},
                       {"ranks", plan.ranks()},
                       {"root", options.root},
                       {"links", links_of(plan)},
                       {"ranges", ranges_of(plan)},
                       {"predictions", predictions}};
    save_file(*options.json_path, file.dump(2) + '\n');
  }
  return exit_sound;
}

}  // namespace boltccl::command
