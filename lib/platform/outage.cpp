#include "platform/outage.hpp"

#include <boltccl/error.hpp>

namespace boltccl::platform {

OutageWatch::OutageWatch(const Socket& connection) {
  try {
    const Address peer = connection.peer_address();
    if (!peer.ip().is_loopback()) peer_ = peer;
  } catch (const Error&) {
    return;  // it has been reset, which its reader will find
  }
}

Clock::time_point OutageWatch::excuse(Clock::time_point heard, Seconds beat) {
  if (!peer_) return {};
  if (heard != silence_.since) silence_ = {heard};
  const Clock::time_point now = Clock::now();
  if (silence_.answered || now - heard < 2 * beat) return silence_.excused;

  if (silence_.knock && silence_.knock.is_answered()) {
    silence_.answered = true;
    silence_.knock = {};
    // If the first knock got through, the network is not to blame.
    if (silence_.knocks > 1) silence_.excused = deadline_after(now - heard + 2 * beat);
  } else if (now - silence_.knocked > beat / 2) {
    silence_.knocked = now;
    ++silence_.knocks;
    silence_.knock = Socket::knock(*peer_);
  }
  return silence_.excused;
}

}  // namespace boltccl::platform
