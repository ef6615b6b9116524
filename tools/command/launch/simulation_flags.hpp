// A header, since each source file that includes CLI11 is slow to compile.
#pragma once

#include <CLI/CLI.hpp>

#include "command/launch/simulation.hpp"

namespace boltccl::command {

inline void add_simulation_flags(CLI::App& app, SimulationOptions& options) {
  const std::string group = "Simulated Thunderbolt cluster";
  CLI::Option* simulate =
      app.add_option("--simulate", options.cabling, "mesh, ring, a cluster file or an MLX hostfile")
          ->option_text("CABLING")
          ->group(group);
  const auto add = [&](const char* flag, auto& target, const char* value, const char* help) {
    app.add_option(flag, target, help)->option_text(value)->needs(simulate)->group(group);
  };
  add("--cables", options.cables, "N", "Cables a pair in a mesh or ring (default 1)");
  add("--profile", options.profile, "NAME", "26.2, 26, 27 (the default), 27-two, 27-one or tn3205");
  add("--slow-down", options.slow_down, "F", "Slow the wire; 200 hides CPU time (default 1)");
  add("--post-cost", options.post_cost_us, "US", "Charge each post call, such as 0.4 (default 0)");
  app.add_flag("--no-delay", options.no_delay, "The wire takes no time, which leaves CPU cost")
      ->needs(simulate)
      ->option_text(" ")
      ->group(group);
}

}  // namespace boltccl::command
