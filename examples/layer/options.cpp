#include "options.hpp"

#include <CLI/CLI.hpp>

#include <cstdlib>

Options parse_options(int argc, char** argv) {
  Options options;
  Shape& shape = options.shape;
  CLI::App app("Runs tensor-parallel transformer layers, and checks them against one rank.");
  app.footer("Example: boltccl run -n 4 -- layer --stages 2");
  app.option_defaults()->always_capture_default();
  const auto add_count = [&](const char* flag, int& count, int most, const char* meaning) {
    app.add_option(flag, count, meaning)->check(CLI::Range(1, most));
  };
  add_count("--hidden", shape.hidden, 1 << 16, "Values in a token");
  add_count("--heads", shape.heads, 1 << 10, "Query heads");
  add_count("--kv-heads", shape.kv_heads, 1 << 10, "Key and value heads");
  add_count("--head-size", shape.head_size, 1 << 10, "Values in a head");
  add_count("--intermediate", shape.intermediate, 1 << 18, "Width of the feed-forward block");
  add_count("--layers", shape.layers, 1 << 8, "Layers");
  add_count("--prompt", shape.prompt, 1 << 14, "Tokens to prefill");
  add_count("--decode", shape.decode, 1 << 14, "Tokens to decode");
  add_count("--stages", options.stages, 1 << 8, "Pipeline stages, which share out the ranks");
  app.add_option("--tolerance", options.tolerance, "The largest relative error that passes")
      ->check(CLI::NonNegativeNumber);
  app.add_option("--output", options.output_path, "Save each token's output here, as raw float32");

  const auto require = [](bool holds, const char* flag, const char* rule) {
    if (!holds) throw CLI::ValidationError(flag, rule);
  };
  try {
    app.parse(argc, argv);
    require(shape.heads % shape.kv_heads == 0, "--kv-heads", "must divide --heads");
    require(shape.head_size % 2 == 0, "--head-size", "must be even");
    require(options.stages <= shape.layers, "--stages", "must not exceed --layers");
  } catch (const CLI::ParseError& error) {
    std::exit(app.exit(error) == 0 ? 0 : 2);
  }
  return options;
}
