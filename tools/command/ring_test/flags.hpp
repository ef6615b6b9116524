// The flags of ring-test, apart from those that launch. A header, as CLI11 is slow to compile.
#pragma once

#include <CLI/CLI.hpp>

#include "command/doctor/flags.hpp"
#include "command/ring_test/ring_test.hpp"

namespace boltccl::command {

inline CLI::App* add_ring_test(CLI::App& parent, ring_test::Options& options) {
  CLI::App* app = parent.add_subcommand("ring-test", "Send checked traffic over every cable");
  app->footer("Example: boltccl ring-test --ranks 4 --simulate mesh --html mesh.html");
  app->add_option("--duration", options.duration, "Then soak all links for this long")
      ->option_text("SECONDS");
  app->add_option("--timeout", options.timeout,
                  "A cable that is silent so long is dead (default 3)")
      ->option_text("SECONDS");
  add_text_flag(*app, "--json", options.json_path, "FILE", "Also save the results here");
  add_text_flag(*app, "--html", options.html_path, "FILE", "Also save a page of pictures here");
  app->add_flag("--progress", options.progress, "Show progress even without a terminal");
  return app;
}

}  // namespace boltccl::command
