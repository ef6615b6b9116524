#pragma once

#include "platform/socket.hpp"

namespace boltccl::platform {

// TCP doubles its pause after each lost retransmission, so a connection can stay quiet after an
// outage for as long again. This tells that from a peer's own silence. It knocks at the peer's port
// with new connections, which the host refuses as soon as the network is back.
class OutageWatch {
 public:
  explicit OutageWatch(const Socket& connection);

  // Call it at least every `beat`, the usual gap between the peer's messages. Returns the time up
  // to which an outage that has ended explains the silence since `heard`; else a time long past.
  Clock::time_point excuse(Clock::time_point heard, Seconds beat);

 private:
  struct Silence {
    Clock::time_point since;
    Clock::time_point knocked = {};
    Socket knock = {};
    int knocks = 0;
    bool answered = false;
    Clock::time_point excused = {};
  };

  std::optional<Address> peer_;  // unless it is on this host
  Silence silence_;
};

}  // namespace boltccl::platform
