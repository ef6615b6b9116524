#include "command/launch/supervisor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "command/status.hpp"

namespace boltccl::command {
namespace {

// A rank that outlasts SIGKILL by this long is stuck in the kernel, or its host is out of reach.
constexpr std::chrono::seconds time_to_die{5};

std::string listing_of(const std::vector<int>& ranks) {
  return fmt::format("rank{} {}", ranks.size() > 1 ? "s" : "", fmt::join(ranks, ", "));
}

}  // namespace

Outcome Supervisor::finish() {
  await_ranks();
  await_output();
  if (outcome_.status == exit_sound && relay_.lost_output()) outcome_.status = exit_fault;
  return outcome_;
}

// Links are closed even after the last rank, since what it left running may hold some.
void Supervisor::await_ranks() {
  while (stage_ != Stage::given_up) {
    const bool is_early = stage_ < Stage::closing_links;
    const bool links_closed = stage_ == Stage::closing_links && crew_.links_are_closed();
    if (is_due() || links_closed || (is_early && crew_.running().empty())) {
      escalate();
    } else if (stage_ == Stage::signalling && crew_.running().empty()) {
      return;
    } else if (stage_ == Stage::running && job_.courier && job_.courier->ranks_are_stuck()) {
      if (outcome_.status == exit_sound) outcome_.status = exit_fault;
      enter(Stage::failed, grace);
    } else if (is_early && is_ready(relay_.broken())) {
      // The ranks meet the fault as if it were theirs. A reader such as `head` is no news.
      if (outcome_.status == exit_sound) {
        outcome_.status = relay_.lost_output() ? exit_fault : 128 + SIGPIPE;
      }
      passed_on_ = SIGPIPE;
      escalate();
    } else if (const int number = turn(is_early ? relay_.broken() : -1)) {
      interrupt(number);
    }
  }
}

// What the ranks left running may hold their pipes open, and gets a moment. A slow reader of our
// own output gets as long as it likes, unless the user has had enough.
void Supervisor::await_output() {
  relay_.end_notes();
  deadline_ = Clock::now() + grace;
  while (!is_ready(relay_.finished())) {
    if (const int number = turn(relay_.finished())) {
      outcome_ = {128 + number, number};
      crew_.signal(number);
    }
    if (deadline_ && !is_due()) continue;
    if (outcome_.stop_signal != 0) return;
    if (std::exchange(deadline_, std::nullopt)) crew_.end_output();
  }
}

int Supervisor::turn(int descriptor) {
  Watched watched = {{descriptor, POLLIN, 0}};
  crew_.watch(watched);
  const Signals::Event event = signals_.wait(watched, deadline_);
  for (const Departure& departure : crew_.advance(event)) record(departure);
  if (event.signal == SIGTSTP) {
    crew_.signal(SIGSTOP);
    std::raise(SIGSTOP);
    crew_.signal(SIGCONT);
    return 0;
  }
  return event.signal == SIGCHLD ? 0 : event.signal;
}

void Supervisor::record(const Departure& departure) {
  if (departure.status == exit_sound) return;
  const bool is_first = outcome_.status == exit_sound;
  // A pulled cable can crash both of its ends, and both should be named.
  const bool crashed =
      departure.status > 128 && (stage_ == Stage::running || stage_ == Stage::failed);
  if (departure.rank == Departure::whole_host) {
    relay_.note(departure.how);
  } else if (is_first || crashed) {
    relay_.note(fmt::format("rank {} {}", departure.rank, departure.how));
  }
  if (is_first) outcome_.status = departure.status;
  if (!job_.keep_going && stage_ == Stage::running) enter(Stage::failed, grace);
}

void Supervisor::interrupt(int number) {
  if (outcome_.stop_signal == 0) {
    outcome_ = {128 + number, number};
    passed_on_ = number;
  }
  if (stage_ != Stage::closing_links) escalate();  // impatience does not cut that wait short
}

void Supervisor::escalate() {
  const std::vector<int> running = crew_.running();
  if (stage_ < Stage::closing_links) {
    crew_.close_links();
    enter(Stage::closing_links, time_to_close_links);
  } else if (passed_on_ != 0 || running.empty()) {
    if (passed_on_ != 0) crew_.signal(std::exchange(passed_on_, 0));
    enter(Stage::signalling, grace);
  } else if (own_signals_.empty()) {
    relay_.note(fmt::format("giving up on {}", listing_of(running)));
    stage_ = Stage::given_up;
  } else {
    const bool kills = own_signals_.front() == SIGKILL;
    relay_.note(
        fmt::format("sending {} to {}", kills ? "SIGKILL" : "SIGTERM", listing_of(running)));
    crew_.signal(own_signals_.front());
    own_signals_.pop_front();
    enter(Stage::signalling, kills ? time_to_die : grace);
  }
}

void Supervisor::enter(Stage stage, Clock::duration longest) {
  stage_ = stage;
  deadline_ = Clock::now() + longest;
}

}  // namespace boltccl::command
