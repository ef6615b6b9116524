#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "command/launch/courier.hpp"
#include "platform/descriptor.hpp"

namespace boltccl::command {

// Merges the ranks' output into this process's, a whole line at a time. It writes on a thread of
// its own, so that a stalled reader cannot keep the launcher from stopping the job.
class LineRelay {
 public:
  struct Sink {
    int descriptor;
    bool is_terminal;
  };

  LineRelay();
  LineRelay(Sink output, Sink errors);

  // The lines from `pipe` go to standard output or error, as `stream` says, each behind `tag`.
  void add(platform::Descriptor pipe, int stream, const std::string& tag);
  // The lines that bear its mark go to `courier` instead.
  void divert(std::shared_ptr<Courier> courier);
  // Called after the last add().
  void start();

  // Adds a line of the launcher's own to standard error.
  void note(std::string_view text) const;
  void end_notes() { notes_ = {}; }

  // Delivers what the pipes hold now, without waiting for them to close.
  void stop_waiting() { keep_waiting_ = {}; }
  // Becomes readable when every pipe has ended and all is delivered.
  [[nodiscard]] int finished() const { return finished_.get(); }
  [[nodiscard]] bool has_finished() const;

  // Becomes readable when a sink fails. What was meant for it is dropped from then on.
  [[nodiscard]] int broken() const { return broken_.get(); }
  // It failed for a reason other than its reader's leaving, such as a full disk.
  [[nodiscard]] bool lost_output() const;

 private:
  class Pump;

  std::shared_ptr<Pump> pump_;  // shared with the thread, which may be stuck in a write at exit
  platform::Descriptor notes_;
  platform::Descriptor keep_waiting_;
  platform::Descriptor finished_;
  platform::Descriptor broken_;
};

}  // namespace boltccl::command
