#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

#include "command/launch/signals.hpp"
#include "platform/descriptor.hpp"
#include "platform/socket.hpp"

namespace boltccl::command {

// A process that stops the ranks in good order if the launcher dies, even by SIGKILL. It learns of
// that when a pipe closes, which needs nothing that only Linux has. So it is also the one to hold
// the connections by which ranks are asked to close their Thunderbolt links.
class Watchdog {
 public:
  // `prepare` runs in the new process, to close what that must not hold.
  explicit Watchdog(const std::function<void()>& prepare);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  // For BOLTCCL_LAUNCHER.
  [[nodiscard]] const std::string& name() const { return name_; }

  // Called by a rank between fork and exec. The rank holds the pipe open until then, so there is no
  // moment at which the launcher's death would miss it.
  void enlist_this_group() const;

  void close_links() const;
  // Becomes readable once they are closed.
  [[nodiscard]] int links_closed() const { return links_closed_.get(); }

  // Has it act as if the launcher had died, and waits until it is done.
  void stop_ranks();

 private:
  void tell(pid_t word) const;

  std::string name_;
  platform::Listener listener_;
  platform::Descriptor lifeline_;
  platform::Descriptor links_closed_;
  pid_t id_ = 0;
};

}  // namespace boltccl::command
