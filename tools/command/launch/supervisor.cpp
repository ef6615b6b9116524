#include "command/launch/supervisor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "command/status.hpp"

namespace boltccl::command {
namespace {

Deadline after_grace() { return std::chrono::steady_clock::now() + grace; }

std::string describe(const platform::Ending& ending) {
  if (ending.signal == 0) return fmt::format("exited with status {}", ending.status);
  return fmt::format("was killed by signal {} ({})", ending.signal, ::strsignal(ending.signal));
}

}  // namespace

void Supervisor::start(const platform::Program& program) {
  ranks_.emplace_back(program);
  running_.push_back(static_cast<int>(ranks_.size()) - 1);
}

Outcome Supervisor::finish() {
  await_ranks();
  await_output();
  if (outcome_.status == exit_sound && relay_.lost_output()) outcome_.status = exit_fault;
  return outcome_;
}

void Supervisor::await_ranks() {
  while (!running_.empty()) {
    const Signals::Event event = signals_.wait(next_step_);
    if (event.signal == 0) {
      escalate();
    } else {
      handle(event);
    }
  }
}

// What the ranks left running may hold their pipes open, and gets a moment. A slow reader of our
// own output gets as long as it likes, unless the user has had enough.
void Supervisor::await_output() {
  relay_.end_notes();
  Deadline deadline = after_grace();
  while (true) {
    const Signals::Event event = signals_.wait(deadline, relay_.finished());
    if (event.ready) return;
    if (event.signal != 0) {
      handle(event);
      if (outcome_.stop_signal != 0 && !deadline) return;
    } else {
      if (outcome_.stop_signal != 0) return;
      signal_all(SIGKILL);
      relay_.stop_waiting();
      deadline.reset();
    }
  }
}

void Supervisor::handle(const Signals::Event& event) {
  if (event.signal == SIGCHLD) {
    // Deaths in quick succession share one signal, which names the first.
    std::vector<int> order = running_;
    std::ranges::partition(order, [&](int rank) { return ranks_[rank].id() == event.from; });
    for (const int rank : order) collect(rank);
  } else if (event.signal == SIGTSTP) {
    signal_all(SIGSTOP);
    std::raise(SIGSTOP);
    signal_all(SIGCONT);
  } else if (outcome_.stop_signal != 0) {
    escalate();
  } else {
    outcome_ = {128 + event.signal, event.signal};
    signal_all(event.signal);
    begin_stopping();
  }
}

void Supervisor::collect(int rank) {
  const std::optional<platform::Ending> ending = ranks_[rank].ending();
  if (!ending) return;
  std::erase(running_, rank);
  if (ending->status == exit_sound || outcome_.status != exit_sound) return;
  outcome_.status = ending->status;
  // A reader such as `head` that has seen enough is no news.
  if (ending->signal != SIGPIPE || !relay_.reader_left()) {
    relay_.note(fmt::format("rank {} {}", rank, describe(*ending)));
  }
  if (!keep_going_) begin_stopping();
}

void Supervisor::begin_stopping() {
  if (!next_step_) next_step_ = after_grace();
}

void Supervisor::escalate() {
  if (running_.empty()) return;
  relay_.note(fmt::format("sending {} to rank{} {}", terminated_ ? "SIGKILL" : "SIGTERM",
                          running_.size() > 1 ? "s" : "", fmt::join(running_, ", ")));
  signal_all(terminated_ ? SIGKILL : SIGTERM);
  next_step_ = terminated_ ? std::nullopt : after_grace();
  terminated_ = true;
}

void Supervisor::signal_all(int number) const {
  for (const platform::Child& rank : ranks_) rank.signal_group(number);
}

}  // namespace boltccl::command
