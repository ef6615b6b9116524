#include "command/launch/simulation.hpp"

#include <cstdlib>

#include "command/launch/options.hpp"
#include "command/output.hpp"
#include "command/status.hpp"

namespace boltccl::command {
namespace {

constexpr const char* slow_down_variable = "BOLTCCL_SIM_SLOW_DOWN";

sim::Spec cabling_of(const LaunchOptions& options) {
  const std::string& cabling = *options.simulation.cabling;
  const std::optional<int> cables = options.simulation.cables;
  if (cabling == "mesh") return sim::mesh(options.rank_count(), cables.value_or(1));
  if (cabling == "ring") return sim::ring(options.rank_count(), cables.value_or(1));
  if (cables) refuse("--cables goes with --simulate mesh or ring; a file lists its own");
  if (std::error_code ignored; !std::filesystem::exists(cabling, ignored)) {
    refuse("--simulate takes mesh, ring or a file, and there is no file '{}'", cabling);
  }
  sim::Spec spec = sim::read_spec(cabling);
  if (options.ranks.value_or(spec.hosts) != spec.hosts) {
    refuse("{} has {} hosts, but {} ranks were asked for; each host runs one rank", cabling,
           spec.hosts, *options.ranks);
  }
  return spec;
}

}  // namespace

void settle_simulation(LaunchOptions& options, bool timed) {
  const SimulationOptions& flags = options.simulation;
  if (!flags.cabling) return;
  if (options.transport.empty()) options.transport = "auto";  // whatever BOLTCCL_TRANSPORT says
  if (options.transport != "auto" && options.transport != "thunderbolt") {
    refuse("--transport {} would not use the cables of --simulate", options.transport);
  }
  sim::Spec spec = cabling_of(options);
  if (flags.no_delay) {
    spec.delay = false;
    spec.slow_down = 1;
  }
  if (flags.profile) spec.profile = sim::parse_profile(*flags.profile);
  spec.slow_down = flags.slow_down.value_or(spec.slow_down);
  spec.post_cost_us = flags.post_cost_us.value_or(spec.post_cost_us);
  if (timed) spec.check_buffers = false;
  sim::validate(spec);
  options.ranks = spec.hosts;
  options.simulation.spec = std::move(spec);
}

timing::Clock clock_of_rank(const SimulationOptions& options) {
  const char* text = std::getenv(slow_down_variable);
  if (text == nullptr) {
    if (options.cabling) refuse("--simulate starts its own ranks, so it cannot follow a launcher");
    return {};
  }
  const double slow_down = std::strtod(text, nullptr);
  if (!(slow_down >= 1)) refuse("{} is '{}', not a factor of 1 or more", slow_down_variable, text);
  return timing::Clock::simulating(slow_down);
}

Simulation::Simulation(const SimulationOptions& options) {
  if (!options.spec) return;
  cluster_.emplace(*options.spec);
  hostfile_.emplace(sim::hostfile_of(*options.spec));
}

void Simulation::set_variables(int rank, std::map<std::string, std::string>& variables) const {
  if (!cluster_) return;
  for (const auto& [name, value] : cluster_->environment(rank)) variables[name] = value;
  variables["BOLTCCL_HOSTFILE"] = hostfile_->path();
  // An inherited value would outrank the device matrix.
  variables["JACCL_IBV_DEVICES"] = variables["MLX_IBV_DEVICES"];
  // Hosts of different names share no memory, so a pair without a cable is left with TCP.
  variables["BOLTCCL_HOST"] = fmt::format("simulated-{}", rank);
  variables[slow_down_variable] = fmt::format("{}", cluster_->spec().slow_down);
}

int Simulation::judge(int status, bool was_interrupted) const {
  if (!cluster_) return status;
  if (const auto violations = cluster_->violations(); !violations.empty()) {
    complain(fmt::format("the run fails: {}", violations.front().message));
    return status == exit_sound ? exit_fault : status;
  }
  // A rank that failed had no chance to clean up.
  const sim::Objects leaked = cluster_->leaked_objects();
  if ((status != exit_sound && !was_interrupted) || leaked.total() == 0) return status;
  complain(fmt::format(
      "the run fails: its ranks leaked verbs objects (contexts: {}, protection domains: {}, memory "
      "regions: {}, completion queues: {}, queue pairs: {}), which a Mac may hold until it reboots",
      leaked.contexts, leaked.protection_domains, leaked.memory_regions, leaked.completion_queues,
      leaked.queue_pairs));
  return was_interrupted ? status : exit_fault;
}

}  // namespace boltccl::command
