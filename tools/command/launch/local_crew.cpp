#include "command/launch/local_crew.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <optional>

#include "command/launch/options.hpp"
#include "command/status.hpp"
#include "platform/placement.hpp"
#include "sim/library_path.hpp"

namespace boltccl::command {
namespace {

std::vector<platform::Pipe> output_pipes(std::size_t ranks) {
  platform::allow_descriptors(4 * ranks + 64);
  std::vector<platform::Pipe> pipes(2 * ranks);
  std::ranges::generate(pipes, platform::make_pipe);
  return pipes;
}

std::string describe(const platform::Ending& ending) {
  if (ending.signal == 0) return fmt::format("exited with status {}", ending.status);
  return fmt::format("was killed by signal {} ({})", ending.signal, ::strsignal(ending.signal));
}

// Each host finds its own copy, wherever it is installed there. A value of the user's wins.
void offer_mpi_to_mlx(Variables& variables) {
  const std::filesystem::path library = sim::installed_library("mpi");
  if (std::getenv(mlx_library_variable) == nullptr && std::filesystem::exists(library)) {
    variables.emplace(mlx_library_variable, library);
  }
}

}  // namespace

void enter_directory(const std::string& directory, Variables& variables) {
  const char* home = std::getenv("HOME");
  const bool is_at_home = home != nullptr && (directory == "~" || directory.starts_with("~/"));
  const std::string path = is_at_home ? home + directory.substr(1) : directory;
  if (::chdir(path.c_str()) != 0) {
    refuse("cannot enter the directory '{}': {}; name another with --cwd", path,
           std::generic_category().message(errno));
  }
  variables["PWD"] = std::filesystem::current_path();
}

LocalCrew::LocalCrew(Share share)
    : share_(std::move(share)), pipes_(output_pipes(share_.ranks.size())), watchdog_([this] {
        for (platform::Pipe& pipe : pipes_) pipe.write = {};
      }) {}

LocalCrew::~LocalCrew() {
  if (!alive_.empty()) watchdog_.stop_ranks();
}

void LocalCrew::start(const Signals& signals, LineRelay& relay, int input,
                      const std::function<void(int, Variables&)>& add_variables) {
  relay_ = &relay;
  offer_mpi_to_mlx(share_.variables);
  const auto count = static_cast<int>(share_.ranks.size());
  std::optional<platform::Cores> cores;
  if (!share_.no_bind && count > 1) cores.emplace();

  for (int index = 0; index < count; ++index) {
    const int rank = share_.ranks[index];
    const std::string tag = share_.tag_output ? fmt::format("[{}] ", rank) : "";
    platform::Pipe output = std::move(pipes_[2 * index]);
    platform::Pipe errors = std::move(pipes_[2 * index + 1]);
    relay.add(std::move(output.read), STDOUT_FILENO, tag);
    relay.add(std::move(errors.read), STDERR_FILENO, tag);

    platform::Program program{share_.arguments, share_.variables};
    program.streams = {rank == 0 ? input : -1, output.write.get(), errors.write.get()};
    program.variables["BOLTCCL_RANK"] = std::to_string(rank);
    program.variables["BOLTCCL_LAUNCHER"] = watchdog_.name();
    add_variables(rank, program.variables);
    program.prepare = [&] {
      watchdog_.enlist_this_group();
      signals.restore();
      if (cores) cores->bind_to_share(index, count);
    };
    children_.emplace_back(program);
    alive_.push_back(index);
  }
}

void LocalCrew::watch(Watched& watched) const {
  if (!links_are_closed_) watched.push_back({watchdog_.links_closed(), POLLIN, 0});
}

std::vector<Departure> LocalCrew::advance(const Signals::Event& event) {
  links_are_closed_ = links_are_closed_ || is_ready(watchdog_.links_closed());
  if (event.signal != SIGCHLD) return {};
  // Deaths in quick succession share one signal, which names the first.
  std::vector<std::size_t> order = alive_;
  std::ranges::partition(order, [&](std::size_t i) { return children_[i].id() == event.from; });
  std::vector<Departure> departures;
  for (const std::size_t index : order) {
    const std::optional<platform::Ending> ending = children_[index].ending();
    if (!ending) continue;
    std::erase(alive_, index);
    departures.push_back({share_.ranks[index], ending->status, describe(*ending)});
  }
  return departures;
}

std::vector<int> LocalCrew::running() const {
  std::vector<int> ranks(alive_.size());
  std::ranges::transform(alive_, ranks.begin(), [&](std::size_t i) { return share_.ranks[i]; });
  return ranks;
}

void LocalCrew::signal(int number) {
  for (const platform::Child& child : children_) child.signal_group(number);
}

void LocalCrew::end_output() {
  signal(SIGKILL);
  relay_->stop_waiting();
}

}  // namespace boltccl::command
