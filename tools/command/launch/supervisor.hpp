#pragma once

#include <cstdint>
#include <deque>

#include "command/launch/crew.hpp"
#include "command/launch/job.hpp"
#include "command/launch/line_relay.hpp"
#include "command/launch/signals.hpp"

namespace boltccl::command {

struct Outcome {
  int status = 0;
  int stop_signal = 0;  // the signal by which the user stopped the job, if any
};

// Waits for the ranks. To stop them it first has their Thunderbolt links closed, since a Mac can
// panic when a process dies with receives posted, and only then sends ever harsher signals.
class Supervisor {
 public:
  Supervisor(const Signals& signals, Crew& crew, LineRelay& relay, const Job& job)
      : signals_(signals), crew_(crew), relay_(relay), job_(job) {}

  // Returns when every rank has ended and its output has been delivered.
  Outcome finish();

 private:
  enum class Stage : std::uint8_t { running, failed, closing_links, signalling, given_up };

  void await_ranks();
  void await_output();
  // Waits for one event, and returns the signal by which the user asks to stop, if it is one.
  int turn(int descriptor);
  void record(const Departure& departure);
  void interrupt(int number);
  void escalate();
  void enter(Stage stage, Clock::duration longest);
  [[nodiscard]] bool is_due() const { return deadline_ && Clock::now() >= *deadline_; }

  const Signals& signals_;
  Crew& crew_;
  LineRelay& relay_;
  const Job& job_;
  Outcome outcome_;
  Stage stage_ = Stage::running;
  Deadline deadline_;
  int passed_on_ = 0;  // goes to the ranks ahead of our own signals
  std::deque<int> own_signals_ = {SIGTERM, SIGKILL};
};

}  // namespace boltccl::command
