// The flags of doctor and setup. A header, since each source file with CLI11 is slow to compile.
#pragma once

#include <CLI/CLI.hpp>

#include <string>

#include "command/doctor/doctor.hpp"
#include "command/setup/setup.hpp"

namespace boltccl::command {

// An empty value, as from an unset variable, must not pass for a flag that was left out.
inline CLI::Option* add_text_flag(CLI::App& app, const char* flag, std::string& target,
                                  const char* value, const char* help) {
  const auto check = [](const std::string& text) -> std::string {
    return text.empty() ? "it is empty" : "";
  };
  return app.add_option(flag, target, help)->option_text(value)->check(CLI::Validator(check, ""));
}

inline void add_source_flags(CLI::App& app, doctor::Source& source) {
  CLI::Option* hosts = add_text_flag(app, "--hosts", source.hosts, "A,B,...",
                                     "Hosts to reach over ssh (default: this machine alone)");
  add_text_flag(app, "--hostfile", source.hostfile, "FILE", "An MLX hostfile or a list of hosts");
  add_text_flag(app, "--from", source.from, "DIR", "Read a capture, and connect to nothing")
      ->excludes(hosts);
  app.add_option("--timeout", source.timeout, "Give up on a probe after this (default 20)")
      ->option_text("SECONDS");
}

inline CLI::App* add_doctor(CLI::App& parent, doctor::Options& options) {
  CLI::App& app = *parent.add_subcommand("doctor", "Check the Thunderbolt cabling");
  app.footer("Example: boltccl doctor --hosts mac0,mac1,mac2,mac3 --output hosts.json");
  add_source_flags(app, options.source);
  add_text_flag(app, "--output", options.output, "FILE", "Write a hostfile, also for mlx.launch");
  add_text_flag(app, "--json", options.json, "FILE", "Also save the report here");
  CLI::Option* save = add_text_flag(app, "--save", options.save, "DIR", "Save a capture");
  app.add_flag("--redact", options.redact, "Replace names and addresses in the saved capture")
      ->needs(save)
      ->option_text(" ");
  return &app;
}

inline CLI::App* add_setup(CLI::App& parent, setup::Options& options) {
  CLI::App& app = *parent.add_subcommand("setup", "Print, or run, the commands a cluster needs");
  app.footer("Example: boltccl setup --hosts mac0,mac1,mac2,mac3 --apply");
  add_source_flags(app, options.source);
  add_text_flag(app, "--subnet", options.subnet, "RANGE",
                "Take the cables' addresses from here, such as 10.77.0.0/24");
  app.add_flag("--apply", options.apply, "Run the commands; without this nothing changes");
  return &app;
}

}  // namespace boltccl::command
