#pragma once

#include <sys/types.h>

#include <array>
#include <chrono>
#include <csignal>
#include <optional>

#include "platform/process.hpp"

namespace boltccl::command {

using Deadline = std::optional<std::chrono::steady_clock::time_point>;

// How long ranks get to act on bad news before the next, harsher step.
inline constexpr std::chrono::seconds grace{1};

// Turns the signals that concern a launcher into events. A broken pipe, or a terminal that
// belongs to another job, only fails the call that meets it. At most one exists at a time.
class Signals {
 public:
  // With no signal and nothing ready, the deadline has passed.
  struct Event {
    int signal = 0;
    pid_t from = 0;
    bool ready = false;
  };

  Signals();
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals() { restore(); }

  // Waits for a signal, the deadline, or for `descriptor` to become readable.
  Event wait(Deadline deadline, int descriptor = -1) const;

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
