#include "command/launch/job.hpp"

#include <fcntl.h>
#include <sys/random.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include "command/launch/input.hpp"
#include "command/launch/line_relay.hpp"
#include "command/launch/reserved_port.hpp"
#include "command/launch/signals.hpp"
#include "command/launch/supervisor.hpp"
#include "command/launch/watchdog.hpp"
#include "command/status.hpp"
#include "platform/placement.hpp"
#include "platform/process.hpp"

namespace boltccl::command {
namespace {

std::string make_key() {
  std::array<unsigned char, 32> secret{};
  if (::getentropy(secret.data(), secret.size()) != 0) fail_system("make a job key");
  std::string hex;
  for (const unsigned char byte : secret) hex += fmt::format("{:02x}", byte);
  return hex;
}

std::map<std::string, std::string> job_variables(const LaunchOptions& options, int port) {
  const char* inherited = std::getenv("BOLTCCL_TRANSPORT");
  const char* fallback = inherited != nullptr ? inherited : "auto";
  return {{"BOLTCCL_WORLD_SIZE", std::to_string(options.rank_count())},
          {"BOLTCCL_COORDINATOR", fmt::format("127.0.0.1:{}", port)},
          {"BOLTCCL_KEY", make_key()},
          {"BOLTCCL_TRANSPORT", options.transport.empty() ? fallback : options.transport}};
}

// Otherwise a socket could take a closed stream's number, and be handed the ranks' output.
void plug_closed_streams() {
  for (int stream = 0; stream < 3; ++stream) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
  }
}

Outcome run_to_end(const Job& job) {
  plug_closed_streams();
  const int count = job.options.rank_count();
  platform::allow_descriptors(2 * static_cast<std::size_t>(count) + 64);
  const Watchdog watchdog;  // first, so that it holds none of the descriptors below
  const Simulation simulation(job.options.simulation);
  const ReservedPort port;
  std::optional<platform::Cores> cores;
  if (!job.options.no_bind && count > 1) cores.emplace();
  const Signals signals;
  Input input(job.reads_input);
  LineRelay relay;
  Supervisor supervisor(signals, relay, job.keep_going);

  platform::Program program{job.arguments, job_variables(job.options, port.number())};
  for (int rank = 0; rank < count; ++rank) {
    const std::string tag = job.options.tag_output ? fmt::format("[{}] ", rank) : "";
    const platform::Descriptor output = relay.open(STDOUT_FILENO, tag);
    const platform::Descriptor errors = relay.open(STDERR_FILENO, tag);
    program.streams = {rank == 0 ? input.descriptor() : -1, output.get(), errors.get()};
    program.variables["BOLTCCL_RANK"] = std::to_string(rank);
    simulation.set_variables(rank, program.variables);
    program.prepare = [&] {
      watchdog.enlist_this_group();
      signals.restore();
      if (cores) cores->bind_to_share(rank, count);
    };
    supervisor.start(program);
  }

  // Threads begin only now that the last fork is done.
  input.start();
  relay.start();
  Outcome outcome = supervisor.finish();
  outcome.status = simulation.judge(outcome.status);
  return outcome;
}

}  // namespace

int run_job(const Job& job) {
  const Outcome outcome = run_to_end(job);
  // A shell leaves its loop on Ctrl-C only if the command died of it.
  if (outcome.stop_signal != 0) std::raise(outcome.stop_signal);
  return outcome.status;
}

bool is_launched_rank() {
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
  constexpr std::array names = {"BOLTCCL_RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "MLX_RANK",
                                "JACCL_RANK"};
  return std::ranges::any_of(names, is_set) || (is_set("RANK") && is_set("WORLD_SIZE"));
}

}  // namespace boltccl::command
