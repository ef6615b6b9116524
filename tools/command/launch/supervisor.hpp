#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <vector>

#include "command/launch/line_relay.hpp"
#include "command/launch/signals.hpp"
#include "platform/process.hpp"

namespace boltccl::command {

struct Outcome {
  int status = 0;
  int stop_signal = 0;  // the signal by which the user stopped the job, if any
};

// Waits for the ranks. Once one fails or the user interrupts, the rest get a moment to leave by
// themselves, then SIGTERM, then SIGKILL.
class Supervisor {
 public:
  // With `keep_going`, one rank's failure does not stop the rest.
  Supervisor(const Signals& signals, LineRelay& relay, bool keep_going)
      : signals_(signals), relay_(relay), keep_going_(keep_going) {}

  // Starts the next rank.
  void start(const platform::Program& program);
  // Returns when every rank has ended and its output has been delivered.
  Outcome finish();

 private:
  void await_ranks();
  void await_output();
  void handle(const Signals::Event& event);
  void collect(int rank);
  void begin_stopping();
  void escalate();
  void signal_all(int number) const;

  const Signals& signals_;
  LineRelay& relay_;
  bool keep_going_;
  std::deque<platform::Child> ranks_;
  std::vector<int> running_;
  Outcome outcome_;
  Deadline next_step_;  // set once the job is stopping
  bool terminated_ = false;
};

}  // namespace boltccl::command
