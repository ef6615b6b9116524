#include "command/bench/bench.hpp"

#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <numeric>
#include <set>

#include "command/bench/baseline.hpp"
#include "command/bench/html.hpp"
#include "command/bench/json.hpp"
#include "command/bench/relaunch.hpp"
#include "command/bench/report.hpp"
#include "command/bench/sizes.hpp"
#include "command/bench/table.hpp"
#include "command/output.hpp"
#include "command/status.hpp"
#include "command/timing/cpp_call.hpp"
#include "platform/memory.hpp"
#include "settings/launch.hpp"

namespace boltccl::command {
namespace {

class Ranks final : public timing::Group {
 public:
  Ranks(const Communicator& comm, const Sweep& sweep, Average average)
      : comm_(comm), compression_(static_cast<Compression>(sweep.compression)), average_(average) {}

  [[nodiscard]] int rank() const override { return comm_.rank(); }
  [[nodiscard]] int size() const override { return comm_.size(); }
  void barrier() override { comm_.barrier(); }

  void call(const timing::Call& call) override {
    if (compression_ == Compression::none) return timing::make_call(comm_, call);
    comm_.all_reduce(call.input, call.output, compression_, static_cast<Op>(call.op));
  }

  void agree(std::span<double> times) override {
    switch (average_) {
      case Average::rank_0: comm_.broadcast(times, 0); break;
      case Average::mean: comm_.all_reduce(times, Op::average); break;
      case Average::fastest: comm_.all_reduce(times, Op::min); break;
      case Average::slowest: comm_.all_reduce(times, Op::max); break;
    }
  }

 private:
  const Communicator& comm_;
  Compression compression_;
  Average average_;
};

// What every case of a run shares.
struct Stage {
  const Communicator& comm;
  Ranks& ranks;
  const Operation& operation;
  const BenchOptions& options;
  timing::Clock clock;
  platform::Mapping input;
  platform::Mapping output;  // holds both buffers of a call in place
};

// Checks come before the timing and after it, when the links have wrapped around many times.
Figures measure(const Stage& stage, const Case& which, bool in_place) {
  const BenchOptions& options = stage.options;
  const timing::Memory memory{(in_place ? stage.output : stage.input).data(), stage.output.data()};
  timing::Workload workload(stage.ranks, stage.operation, which, memory, options.seed);
  const int checks = stage.operation.moves_data() ? options.checks : 0;
  std::uint64_t wrong = 0;
  const auto check = [&] {
    for (int i = 0; i < checks; ++i) wrong += workload.check();
  };

  if (checks == 0) workload.prepare();
  check();
  for (int i = 0; i < options.warm_ups; ++i) workload.call(i % workload.turns());
  timing::Timer timer(workload, stage.clock, options.iterations);
  Figures figures;
  figures.calls_per_batch = timer.calls_per_batch();
  figures.fresh = timer.fresh();
  figures.steady = timer.steady();
  figures.single = timer.percentiles();
  check();

  // Gathered, so that a faulty sum cannot hide its own fault.
  std::vector<std::uint64_t> wrong_by_rank(stage.comm.size());
  stage.comm.all_gather(std::span(&wrong, 1), wrong_by_rank);
  if (checks > 0) figures.wrong = std::reduce(wrong_by_rank.begin(), wrong_by_rank.end());
  if (figures.steady > 0) {
    figures.algorithm_bandwidth = static_cast<double>(which.bytes) / figures.steady / 1e3;
  }
  figures.bus_bandwidth =
      figures.algorithm_bandwidth * stage.operation.bus_factor(stage.comm.size());
  return figures;
}

// Asks the library, which refuses such reductions as the minimum of complex numbers.
void drop_meaningless_cases(Ranks& ranks, Sweep& sweep) {
  std::string refusal;
  std::erase_if(sweep.cases, [&](const Case& each) {
    if (!each.op) return false;
    std::uint64_t element = 0;
    try {
      const Output one(&element, 1, each.type);
      ranks.call({timing::Kind::all_reduce, one, one, 1, *each.op, {}, true});
      return false;
    } catch (const Error& error) {
      if (error.code() != BOLTCCL_INVALID_ARGUMENT) throw;
      refusal = error.what();
      return true;
    }
  });
  if (sweep.cases.empty()) refuse("{}", refusal);
}

// Where links differ, partial sums may be passed on, and are then coded at each rank.
void allow_for_partial_sums(const std::vector<Host>& hosts, Sweep& sweep) {
  std::set<std::string> transports;
  for (const Host& host : hosts) transports.insert(host.transports.begin(), host.transports.end());
  transports.erase("");
  if (transports.size() < 2) return;
  for (Case& each : sweep.cases) each.loss.codings = static_cast<int>(hosts.size());
}

// Refuses bad files before any time is spent.
std::optional<Baseline> check_files(const BenchOptions& options, const Sweep& sweep) {
  require_reports_savable(options.launch, options.json_path, options.html_path);
  if (options.compare_path.empty()) return {};
  if (!has_courier()) return load_baseline(options.compare_path, sweep);
  Baseline baseline = load_baseline(copy_of_input().path(), sweep);
  baseline.path = options.compare_path;
  return baseline;
}

int run_sweep(const Communicator& comm, const BenchOptions& options, const Host& host) {
  const bool speaks = comm.rank() == 0;
  require_launched_ranks(options.launch, comm.size());
  Sweep sweep = plan_sweep(options, comm.size());
  require_memory(sweep.largest_bytes(), 1);
  const auto baseline = speaks ? check_files(options, sweep) : std::nullopt;
  Ranks ranks(comm, sweep, options.average);
  drop_meaningless_cases(ranks, sweep);

  const Stage stage{comm,
                    ranks,
                    *sweep.operation,
                    options,
                    clock_of_rank(options.launch.simulation),
                    platform::Mapping(sweep.largest_bytes()),
                    platform::Mapping(sweep.largest_bytes())};
  Report report{options, sweep, stage.clock, gather_hosts(comm, host),
                std::string(comm.describe())};
  allow_for_partial_sums(report.hosts, sweep);
  if (speaks) print(table_head(report));

  Progress progress(speaks && (options.progress || ::isatty(STDERR_FILENO) != 0));
  for (const Case& each : sweep.cases) {
    progress.show(fmt::format("row {} of {}: {} bytes of {}", report.rows.size() + 1,
                              sweep.cases.size(), each.bytes, boltccl_type_name(each.type)));
    Row& row = report.rows.emplace_back(Row{each, {}, {}});
    if (sweep.out_of_place) row.out_of_place = measure(stage, each, false);
    if (sweep.in_place) row.in_place = measure(stage, each, true);
    progress.clear();
    if (speaks) print(table_row(report, row));
  }

  // Only this rank fails, so that no launcher ends it before it has reported.
  if (!speaks) return exit_sound;
  print(table_foot(report));
  if (baseline) print(comparison_text(*baseline, report));
  if (!options.json_path.empty()) send_home(options.json_path, json_text(report));
  if (!options.html_path.empty()) send_home(options.html_path, html_text(report, baseline));
  if (report.wrong() == 0) return exit_sound;
  complain(fmt::format("{} gave {} wrong elements", sweep.operation->name, report.wrong()));
  return exit_fault;
}

int join_as_rank(const BenchOptions& options) {
  const Host host = inspect_this_host();
  const auto comm = Communicator::from_environment({options.launch.transport, options.algorithm});
  try {
    return run_sweep(comm, options, host);
  } catch (const Error& error) {
    // Said before the communicator closes, so that the cause comes ahead of the others' errors.
    complain(fmt::format("rank {}: {}", comm.rank(), error.what()));
    return exit_status_of(error);
  }
}

int launch_ranks(const BenchOptions& options, const std::vector<std::string>& arguments) {
  const int ranks = options.launch.rank_count();
  const Sweep sweep = plan_sweep(options, ranks);
  // Elsewhere, the ranks check this for themselves.
  if (!options.launch.hosts) require_memory(sweep.largest_bytes(), ranks);
  check_files(options, sweep);
  Job job = job_of_this_program(options.launch, arguments, {options.json_path, options.html_path});
  if (!options.compare_path.empty())
    job.input_path = std::filesystem::absolute(options.compare_path);
  return run_job(job);
}

}  // namespace

int run_bench(const BenchOptions& options, const std::vector<std::string>& arguments) {
  return settings::is_launched_rank() ? join_as_rank(options) : launch_ranks(options, arguments);
}

}  // namespace boltccl::command
