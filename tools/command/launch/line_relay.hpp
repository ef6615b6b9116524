#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "platform/descriptor.hpp"

namespace boltccl::command {

// Merges the ranks' output into this process's, a whole line at a time. It writes on a thread of
// its own, so that a stalled reader cannot keep the launcher from stopping the job.
class LineRelay {
 public:
  LineRelay();

  // Returns the end of a pipe whose lines go to the descriptor `sink`, each behind `tag`.
  platform::Descriptor open(int sink, const std::string& tag);
  // Called after the last open().
  void start();

  // Adds a line of the launcher's own to standard error.
  void note(std::string_view text) const;
  void end_notes() { notes_ = {}; }

  // Delivers what the pipes hold now, without waiting for them to close.
  void stop_waiting() { keep_waiting_ = {}; }
  // Becomes readable when every pipe has ended and all is delivered.
  [[nodiscard]] int finished() const { return finished_.get(); }

  [[nodiscard]] bool reader_left() const;
  // A sink failed for any other reason, such as a full disk.
  [[nodiscard]] bool lost_output() const;

 private:
  class Pump;

  std::shared_ptr<Pump> pump_;  // shared with the thread, which may be stuck in a write at exit
  platform::Descriptor notes_;
  platform::Descriptor keep_waiting_;
  platform::Descriptor finished_;
};

}  // namespace boltccl::command
