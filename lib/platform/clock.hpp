#pragma once

#include <algorithm>
#include <chrono>

namespace boltccl {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

inline Clock::time_point deadline_after(Seconds wait) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(wait);
}

inline Clock::duration time_until(Clock::time_point deadline) {
  return std::max(deadline - Clock::now(), Clock::duration::zero());
}

}  // namespace boltccl
