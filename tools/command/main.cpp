// The boltccl command: its flags, and which subcommand they lead to.
#include <CLI/CLI.hpp>

#include <algorithm>
#include <charconv>
#include <limits>
#include <string>
#include <vector>

#include "command/bench/bench.hpp"
#include "command/doctor/flags.hpp"
#include "command/launch/agent.hpp"
#include "command/launch/job.hpp"
#include "command/launch/simulation_flags.hpp"
#include "command/output.hpp"
#include "command/plan/plan.hpp"
#include "command/ring_test/flags.hpp"
#include "command/status.hpp"
#include "settings/launch.hpp"

namespace boltccl::command {
namespace {

using Words = std::vector<std::string>;

constexpr int most_calls = 100'000'000;

// CLI11's own check of a range calls a word that is no number "out of range".
CLI::Validator between(int low, int high) {
  const auto check = [=](const std::string& text) {
    int value = 0;
    const char* end = text.data() + text.size();
    const auto [rest, error] = std::from_chars(text.data(), end, value);
    if (error == std::errc{} && rest == end && low <= value && value <= high) return std::string();
    if (low == high) return fmt::format("only {} is supported, not '{}'", low, text);
    return fmt::format("'{}' is not a whole number from {} to {}", text, low, high);
  };
  return {check, ""};
}

void add_launch_flags(CLI::App& app, LaunchOptions& options, const std::string& ranks_flag) {
  const std::string group = "Launch";
  app.add_option(ranks_flag, options.ranks,
                 "Ranks to start (default 2, or all that the hostfile lists)")
      ->option_text("N")
      ->check(between(1, BOLTCCL_MAX_RANKS))
      ->group(group);
  app.add_option("--transport", options.transport,
                 "auto (the default), shm, tcp, thunderbolt or ucx")
      ->option_text("NAME")
      ->check(CLI::IsMember({"auto", "shm", "tcp", "thunderbolt", "ucx"}))
      ->group(group);
  app.add_flag("--tag-output", options.tag_output, "Begin each line of output with its rank")
      ->group(group);
  app.add_flag("--no-bind", options.no_bind, "Do not divide the cores among the ranks")
      ->group(group);
  add_text_flag(app, "--cwd", options.directory, "DIR", "The ranks' working directory")
      ->group(group);
  app.add_option("--env", options.variables, "Set a variable in every rank; may be repeated")
      ->option_text("NAME[=VALUE]")
      ->allow_extra_args(false)
      ->group(group);
  CLI::Option* hostfile = add_text_flag(app, "--hostfile", options.hostfile, "FILE",
                                        "Start them over ssh: an MLX hostfile or a list of hosts")
                              ->group(group);
  add_text_flag(app, "--remote-command", options.remote_command, "PATH",
                "Where boltccl is on the hosts (default: as here)")
      ->needs(hostfile)
      ->group(group);
  add_simulation_flags(app, options.simulation);
  hostfile->excludes("--simulate");
}

void add_size_flags(CLI::App& app, BenchOptions& options) {
  app.option_defaults()->group("Sizes (bytes, or with K, M or G; default: ten from 8 to 64M)");
  auto* first = app.add_option("-b,--minbytes", options.min_bytes, "First size (default 8)")
                    ->option_text("SIZE");
  auto* last = app.add_option("-e,--maxbytes", options.max_bytes, "Last size (default 64M)")
                   ->option_text("SIZE");
  auto* step = app.add_option("-i,--stepbytes", options.step_bytes, "Add this at each step")
                   ->option_text("SIZE");
  auto* factor =
      app.add_option("-f,--stepfactor", options.step_factor, "Multiply by this (default 2)")
          ->option_text("N")
          ->check(between(2, 1 << 20))
          ->excludes(step);
  auto* list = app.add_option("--sizes", options.sizes, "A list, such as 8,14K,1M")
                   ->option_text("LIST")
                   ->delimiter(',')
                   ->allow_extra_args(false)
                   ->excludes(first, last, step, factor);
  const auto choose_model = [&options](const std::string& name) {
    options.model = name.empty() ? "all" : name;
  };
  app.add_option_function<std::string>(
         "--model", choose_model,
         "A model's sizes and time a token, such as llama-70b (default all)")
      ->option_text("[NAME]")
      ->expected(0, 1)
      ->excludes(first, last, step, factor, list);
}

// Scripts for nccl-tests pass these. They change nothing, so a value that would is refused.
void add_gpu_flags(CLI::App& app) {
  app.option_defaults()->group("");
  for (const char* flag : {"-g,--ngpus", "-t,--nthreads", "-m,--agg_iters"}) {
    app.add_option(flag)->check(between(1, 1));
  }
  app.add_option("-G,--cudagraph")->check(between(0, 0));
  app.add_option("-z,--blocking")->check(between(0, 1));
  app.add_option("-p,--parallel_init")->check(between(0, 1));
}

void add_bench_flags(CLI::App& app, BenchOptions& options) {
  app.add_option("operation", options.operation,
                 "all_reduce, all_gather, broadcast, reduce, reduce_scatter, all_to_all, gather, "
                 "scatter, barrier or send_receive");
  add_launch_flags(app, options.launch, "--ranks");
  add_size_flags(app, options);

  app.option_defaults()->group("Calls");
  app.add_option("-d,--datatype", options.type, "Such as bfloat16, or all (default float32)")
      ->option_text("TYPE");
  app.add_option("-o,--op", options.op, "sum (the default), product, min, max, average or all")
      ->option_text("OP");
  app.add_option("-r,--root", options.root, "A rank, or all (default: moves on at each call)")
      ->option_text("RANK");
  app.add_option("--placement", options.placement, "out (of place), in or both (the default)")
      ->option_text("WHERE")
      ->check(CLI::IsMember({"out", "in", "both"}));
  app.add_option("--algorithm", options.algorithm, "Override the cost model's choice")
      ->option_text("NAME");
  app.add_option("--compression", options.compression, "Of all_reduce: none, bf16 or int8 (lossy)")
      ->option_text("FORM");

  app.option_defaults()->group("Timing and checks");
  app.add_option("-n,--iters", options.iterations, "Calls in each batch (default: 5 ms of them)")
      ->option_text("N")
      ->check(between(1, most_calls));
  app.add_option("-w,--warmup_iters", options.warm_ups, "Untimed calls first (default 1)")
      ->option_text("N")
      ->check(between(0, most_calls));
  app.add_option("-c,--check", options.checks, "Checked calls before and after timing (default 1)")
      ->option_text("N")
      ->check(between(0, most_calls));
  app.add_option("--seed", options.seed, "Of the checked data (default 0)")
      ->option_text("N")
      ->check(between(0, std::numeric_limits<int>::max()));
  app.add_option("-a,--average", options.average,
                 "Whose time: 0 rank 0, 1 mean, 2 fastest, 3 slowest (the default)")
      ->option_text("N")
      ->check(between(0, 3));

  app.option_defaults()->group("Output");
  app.add_flag("--plan", options.plan, "Show the links, and the algorithm for each size");
  app.add_option("--json", options.json_path, "Also save the results here")->option_text("FILE");
  add_text_flag(app, "--html", options.html_path, "FILE", "Also save a page of pictures here");
  add_text_flag(app, "--compare", options.compare_path, "FILE",
                "Show the change from an earlier --json");
  app.add_flag("--progress", options.progress, "Show progress even without a terminal");
  add_gpu_flags(app);
}

void add_plan_flags(CLI::App& app, PlanOptions& options) {
  const auto add = [&](const char* flag, auto& target, const char* value, const char* help) {
    return app.add_option(flag, target, help)->option_text(value);
  };
  app.add_option("collective", options.collective,
                 "Predict this one at each size, as bench times it");
  add("-n,--ranks", options.launch.ranks, "N", "Ranks (default: one for each host, or else 2)")
      ->check(between(1, BOLTCCL_MAX_RANKS));
  auto* hostfile = add("--hostfile", options.hostfile, "FILE", "As for run, or a device matrix");
  SimulationOptions& simulation = options.launch.simulation;
  auto* simulate = add("--simulate", simulation.cabling, "CABLING", "mesh, ring or a cluster file")
                       ->excludes(hostfile);
  add("--cables", simulation.cables, "N", "Cables a pair in a mesh or ring")->needs(simulate);
  add("--transport", options.launch.transport, "NAME", "auto, shm, tcp, thunderbolt or a plug-in");
  add("--algorithm", options.algorithm, "NAME", "Override the cost model's choice");
  add("--sizes", options.sizes, "LIST", "Of the larger buffer, such as 8,14K,1M")
      ->delimiter(',')
      ->allow_extra_args(false);
  add("-r,--root", options.root, "RANK", "For --sizes and --json (default 0)")
      ->check(between(0, BOLTCCL_MAX_RANKS - 1));
  add("--json", options.json_path, "FILE", "Also save the plan here");
}

// `unparsed` begins at the first word that was no flag of ours, and `tail` at "--", if any.
Words program_to_run(Words unparsed, const Words& tail) {
  if (unparsed.empty()) {
    if (tail.size() < 2) refuse("name a program, as in: boltccl run -n 2 -- ./program");
    return {tail.begin() + 1, tail.end()};
  }
  if (unparsed.front().starts_with('-')) {
    refuse("run has no flag {}; see boltccl run --help", unparsed.front());
  }
  unparsed.insert(unparsed.end(), tail.begin(), tail.end());
  return unparsed;
}

int dispatch(const Words& words) {
  if (words == Words{agent_word}) return serve_as_agent();
  CLI::App app("Collective communication over Thunderbolt RDMA, TCP and shared memory", "boltccl");
  app.set_version_flag("--version", fmt::format("boltccl {}", boltccl_version()));
  app.require_subcommand(0, 1);

  Job job;
  CLI::App* run = app.add_subcommand("run", "Start the ranks of a program")->prefix_command();
  run->footer("Example: boltccl run -n 4 -- ./program --its-flag");
  add_launch_flags(*run, job.options, "-n,--ranks");
  run->add_flag("--keep-going", job.keep_going, "Let the other ranks run on when one fails");

  BenchOptions bench_options;
  CLI::App* bench = app.add_subcommand("bench", "Time an operation, and check its results");
  bench->footer("Example: boltccl bench all_reduce --ranks 4 -b 8 -e 128M -d bfloat16");
  add_bench_flags(*bench, bench_options);

  doctor::Options doctor_options;
  const CLI::App* doctor_app = add_doctor(app, doctor_options);
  setup::Options setup_options;
  const CLI::App* setup_app = add_setup(app, setup_options);

  PlanOptions plan_options;
  CLI::App* plan =
      app.add_subcommand("plan", "Show a job's links and schedules, without running it");
  plan->footer("Example: boltccl plan all_reduce --hostfile hosts.json --sizes 14K,16M");
  add_plan_flags(*plan, plan_options);

  ring_test::Options ring_options;
  CLI::App* ring_app = add_ring_test(app, ring_options);
  add_launch_flags(*ring_app, ring_options.launch, "-n,--ranks");

  // A program's own arguments stay away from the parser, which would reinterpret some.
  const bool runs = !words.empty() && words.front() == "run";
  const auto tail = runs ? std::ranges::find(words, "--") : words.end();
  try {
    app.parse(Words(std::reverse_iterator(tail), words.rend()));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    refuse("{}; see --help", error.what());
  }

  if (doctor_app->parsed()) return doctor::run(doctor_options);
  if (setup_app->parsed()) return setup::run(setup_options);
  if (plan->parsed()) return run_plan(plan_options);
  if (ring_app->parsed()) {
    if (!settings::is_launched_rank()) settle_launch(ring_options.launch, true);
    return ring_test::run(ring_options, words);
  }
  if (bench->parsed()) {
    if (!settings::is_launched_rank()) settle_launch(bench_options.launch, true);
    return run_bench(bench_options, words);
  }
  if (!run->parsed()) refuse("name a command\n\n{}", app.help());
  job.arguments = program_to_run(run->remaining(), {tail, words.end()});
  settle_launch(job.options, false);
  return run_job(job);
}

}  // namespace
}  // namespace boltccl::command

int main(int argc, char** argv) {
  using namespace boltccl::command;
  try {
    return dispatch({argv + 1, argv + argc});
  } catch (const boltccl::Error& error) {
    complain(error.what());
    return exit_status_of(error);
  } catch (const std::exception& error) {
    complain(error.what());
    return exit_fault;
  }
}
