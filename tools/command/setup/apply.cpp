#include "command/setup/apply.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "command/remote/parallel.hpp"
#include "command/remote/shell.hpp"
#include "command/setup/key.hpp"

namespace boltccl::command::setup {
namespace {

volatile std::sig_atomic_t interrupted = 0;

// While it exists, a first request to stop is only noted, so that the undo can still be printed.
class Interruptions {
 public:
  Interruptions() {
    interrupted = 0;
    struct sigaction note = {};
    note.sa_handler = [](int) { interrupted = 1; };
    note.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    for (std::size_t i = 0; i < numbers.size(); ++i) ::sigaction(numbers[i], &note, &before_[i]);
  }
  Interruptions(const Interruptions&) = delete;
  Interruptions& operator=(const Interruptions&) = delete;
  ~Interruptions() {
    for (std::size_t i = 0; i < numbers.size(); ++i) ::sigaction(numbers[i], &before_[i], nullptr);
  }

 private:
  static constexpr std::array numbers = {SIGINT, SIGTERM};
  std::array<struct sigaction, numbers.size()> before_{};
};

// It was given up on, or ssh or a signal ended it, so it may have done its work all the same.
bool is_doubtful(const remote::Outcome& outcome) {
  return outcome.status.value_or(remote::ssh_failed) > 128;
}

std::string as_root(const std::string& command) {
  return "PATH=$PATH:/usr/sbin:/sbin; sudo -n " + command;
}

Words check_sudo(const std::vector<Step>& steps, Seconds limit) {
  std::vector<remote::Task> tasks;
  for (const Step& step : steps) {
    if (!step.needs_root() || std::ranges::count(tasks, step.host, &remote::Task::host) > 0)
      continue;
    tasks.push_back({step.host, as_root("ifconfig lo0")});  // which only prints
  }
  const std::vector<remote::Outcome> outcomes = remote::run_on_hosts(tasks, limit);
  Words failures;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    if (outcomes[index].status == 0) continue;
    failures.push_back(
        fmt::format("cannot use sudo on {} without a password ({}); run the commands above by hand",
                    tasks[index].host, outcomes[index].cause()));
  }
  return failures;
}

// The next step of each host, within the earliest stage that is left.
std::vector<Step> take_round(std::vector<Step>& left) {
  const Stage stage = std::ranges::min_element(left, {}, &Step::stage)->stage;
  std::vector<Step> round;
  std::vector<Step> later;
  for (const Step& step : left) {
    const bool now = step.stage == stage && std::ranges::count(round, step.host, &Step::host) == 0;
    (now ? round : later).push_back(step);
  }
  left = std::move(later);
  return round;
}

void run_round(const std::vector<Step>& round, Seconds limit, Applied& applied) {
  std::string key;
  if (const std::string& source = round.front().key_from; !source.empty()) {
    Plan attempt;
    const std::vector<KeyFile> keys = read_keys({source}, limit, attempt);
    applied.failures = attempt.obstacles;
    if (keys.empty()) return;
    key = keys.front().text.value_or("");
  }
  std::vector<remote::Task> tasks;
  tasks.reserve(round.size());
  for (const Step& step : round) {
    tasks.push_back({step.host, step.needs_root() ? as_root(step.command) : step.command, key});
  }
  const std::vector<remote::Outcome> outcomes = remote::run_on_hosts(tasks, limit);
  for (std::size_t index = 0; index < round.size(); ++index) {
    const Step& step = round[index];
    if (outcomes[index].status == 0) {
      applied.done.push_back(step);
    } else {
      if (is_doubtful(outcomes[index])) applied.doubtful.push_back(step);
      applied.failures.push_back(
          fmt::format("`{}` failed on {}: {}", step.command, step.host, outcomes[index].cause()));
    }
  }
}

}  // namespace

std::string Applied::account(std::size_t planned) const {
  std::string text = undo_of(done);
  if (!doubtful.empty()) {
    text += "\n# No word came back of the commands that these undo. Look whether they ran.\n" +
            undo_of(doubtful);
  }
  return text +
         fmt::format("\n# Ran {} of {} commands{}.\n", done.size(), planned,
                     doubtful.empty() ? "" : fmt::format(", and perhaps {} more", doubtful.size()));
}

Applied apply_steps(const std::vector<Step>& steps, Seconds limit) {
  Applied applied{{}, {}, check_sudo(steps, limit)};
  std::vector<Step> left = steps;
  const Interruptions interruptions;
  while (!left.empty() && applied.failures.empty()) {
    run_round(take_round(left), limit, applied);
    if (interrupted != 0) applied.failures.emplace_back("it was told to stop");
  }
  return applied;
}

}  // namespace boltccl::command::setup
