#pragma once

#include <poll.h>
#include <sys/types.h>

#include <array>
#include <chrono>
#include <csignal>
#include <optional>
#include <vector>

#include "platform/clock.hpp"
#include "platform/process.hpp"

namespace boltccl::command {

using Deadline = std::optional<Clock::time_point>;
using Watched = std::vector<pollfd>;  // a negative descriptor is passed over

// How long ranks get to act on bad news before the next, harsher step.
inline constexpr std::chrono::seconds grace{1};
// The library takes 2 s at most.
inline constexpr std::chrono::seconds time_to_close_links{3};
// No wait for an event is longer.
inline constexpr std::chrono::seconds tick{1};

// Whether a read would return at once.
bool is_ready(int descriptor);

// Turns the signals that concern a launcher into events. A broken pipe, or a terminal that
// belongs to another job, only fails the call that meets it. At most one exists at a time.
class Signals {
 public:
  struct Event {
    int signal = 0;  // zero if the wait ended otherwise
    pid_t from = 0;
  };

  Signals();
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals() { restore(); }

  // Waits for a signal, a descriptor, the deadline or the next tick.
  Event wait(Watched watched, Deadline deadline) const;

  // Puts back the handling that this process began with.
  void restore() const;

 private:
  static constexpr std::array numbers = {SIGCHLD, SIGINT,  SIGTERM, SIGHUP,
                                         SIGQUIT, SIGTSTP, SIGPIPE, SIGTTIN};

  platform::Pipe events_;
  std::array<struct sigaction, numbers.size()> previous_{};
  sigset_t previous_mask_{};
};

}  // namespace boltccl::command
