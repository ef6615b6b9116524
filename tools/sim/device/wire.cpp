#include "sim/device/wire.hpp"

#include <algorithm>
#include <thread>

namespace boltccl::sim {
namespace {

// The length of the message that starts at frame `first`, or 0 if it is not yet sent and matched.
std::uint32_t matched_frames(const Endpoint& sender, const Endpoint& receiver,
                             std::uint64_t first) {
  if (first == sender.published.load(std::memory_order_acquire)) return 0;
  const std::uint32_t count = sender.frames[first % ring_frames].frames_left;
  return first + count <= receiver.offered.load(std::memory_order_acquire) ? count : 0;
}

// Returns the start of a turn on the wire.
Nanoseconds reserve(Port& port, Nanoseconds ready, Nanoseconds duration) {
  Nanoseconds free = port.busy_until.load(std::memory_order_relaxed);
  while (!port.busy_until.compare_exchange_weak(free, std::max(free, ready) + duration,
                                                std::memory_order_relaxed)) {
  }
  return std::max(free, ready);
}

}  // namespace

void schedule(Port& port, Endpoint& sender, const Endpoint& receiver) {
  const std::uint64_t matched = std::min(sender.published.load(), receiver.offered.load());
  if (sender.scheduled.load(std::memory_order_relaxed) >= matched) return;
  // If the other end is at it, the next poll picks up what it misses. Times come from the records
  // of the posts, so they do not depend on when they are worked out.
  if (sender.scheduling.exchange(true, std::memory_order_acquire)) return;

  std::uint64_t first = sender.scheduled.load(std::memory_order_relaxed);
  while (const std::uint32_t count = matched_frames(sender, receiver, first)) {
    const double factor =
        port.strikes(FaultKind::slow) ? port.switch_of(FaultKind::slow).value.load() : 1;
    const auto time_for = [&](std::uint32_t frames) {
      return static_cast<Nanoseconds>(frames * port.frame_ns * factor);
    };
    const Nanoseconds ready = std::max(sender.times[first % ring_frames].posted,
                                       receiver.offered_at[(first + count - 1) % ring_frames]);
    const Nanoseconds start = reserve(port, ready, time_for(count));
    for (std::uint32_t frame = 0; frame < count; ++frame) {
      FrameTimes& times = sender.times[(first + frame) % ring_frames];
      times.left = start + time_for(frame + 1);
      times.arrived = times.left + static_cast<Nanoseconds>(port.latency_ns * factor);
    }
    first += count;
    sender.scheduled.store(first, std::memory_order_release);
  }
  sender.scheduling.store(false, std::memory_order_release);
}

void wait_until(const Header& header, Nanoseconds time) {
  while (now() < time) share_core(header, false);
}

void share_core(const Header& header, bool found_something) {
  static thread_local int empty_polls = 0;
  if (found_something) {
    empty_polls = 0;
  } else if (++empty_polls >= (header.yield_often ? 8 : 4096)) {
    empty_polls = 0;
    std::this_thread::yield();
  }
}

}  // namespace boltccl::sim
