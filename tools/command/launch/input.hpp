#pragma once

#include <string>

#include "platform/process.hpp"

namespace boltccl::command {

// Rank 0's standard input. A file or pipe is handed over as it is. A terminal is copied through a
// pipe, since only the launcher's own process group may read it.
class Input {
 public:
  // With a `path`, it is that file.
  Input(bool wanted, const std::string& path);

  // What rank 0 reads; negative for nothing.
  [[nodiscard]] int descriptor() const;
  // Called once rank 0 has started.
  void start();

 private:
  bool wanted_;
  platform::Descriptor file_;
  platform::Pipe typed_;
};

}  // namespace boltccl::command
