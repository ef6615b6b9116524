#pragma once

#include <sys/types.h>

#include "platform/descriptor.hpp"

namespace boltccl::command {

// A process that ends the ranks if the launcher dies, even by SIGKILL. It learns of that when a
// pipe closes, which needs nothing that only Linux has.
class Watchdog {
 public:
  Watchdog();
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  // Called by a rank between fork and exec. The rank holds the pipe open until then, so there is no
  // moment at which the launcher's death would miss it.
  void enlist_this_group() const;

 private:
  platform::Descriptor lifeline_;
  pid_t id_ = 0;
};

}  // namespace boltccl::command
