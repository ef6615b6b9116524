#include "command/launch/job.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <numeric>
#include <stdexcept>

#include "command/launch/input.hpp"
#include "command/launch/line_relay.hpp"
#include "command/launch/local_crew.hpp"
#include "command/launch/remote_crew.hpp"
#include "command/launch/reserved_port.hpp"
#include "command/launch/signals.hpp"
#include "command/launch/supervisor.hpp"
#include "command/status.hpp"

namespace boltccl::command {
namespace {

// Otherwise a socket could take a closed stream's number, and be handed the ranks' output.
void plug_closed_streams() {
  for (int stream = 0; stream < 3; ++stream) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
  }
}

// Threads begin only here, when the last fork is done.
Outcome supervise(const Job& job, const Signals& signals, Crew& crew, Input& input,
                  LineRelay& relay) {
  input.start();
  relay.divert(job.courier);
  relay.start();
  return Supervisor(signals, crew, relay, job).finish();
}

Outcome run_here(const Job& job) {
  const LaunchOptions& options = job.options;
  Share share{std::vector<int>(options.rank_count()), job.arguments, job_variables(options),
              options.tag_output, options.no_bind};
  std::iota(share.ranks.begin(), share.ranks.end(), 0);
  const Simulation simulation(options.simulation);
  const ReservedPort port;
  share.variables.emplace("BOLTCCL_COORDINATOR", fmt::format("127.0.0.1:{}", port.number()));
  if (!options.directory.empty()) enter_directory(options.directory, share.variables);

  const Signals signals;
  LocalCrew crew(std::move(share));
  Input input(job.reads_input, job.input_path);
  LineRelay relay;
  crew.start(signals, relay, input.descriptor(),
             [&](int rank, Variables& variables) { simulation.set_variables(rank, variables); });
  Outcome outcome = supervise(job, signals, crew, input, relay);
  outcome.status = simulation.judge(outcome.status, outcome.stop_signal != 0);
  return outcome;
}

Outcome run_on_hosts(const Job& job) {
  const Signals signals;
  Input input(job.reads_input, job.input_path);
  LineRelay relay;
  RemoteCrew crew(job, signals, relay, input.descriptor());
  return supervise(job, signals, crew, input, relay);
}

}  // namespace

int run_job(const Job& job) {
  if (!job.options.hostfile.empty() && !job.options.hosts) {
    throw std::logic_error("a job with a hostfile must pass through settle_launch");
  }
  plug_closed_streams();
  const Outcome outcome = job.options.hosts ? run_on_hosts(job) : run_here(job);
  if (job.courier) job.courier->deliver();
  // A shell leaves its loop on Ctrl-C only if the command died of it.
  if (outcome.stop_signal != 0) std::raise(outcome.stop_signal);
  return outcome.status;
}

}  // namespace boltccl::command
