#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "platform/clock.hpp"

namespace boltccl::engine {

// Decides how a thread spends a wait: it spins, yielding now and then, and at last takes naps.
// Neither Thunderbolt nor a GPU can wake a sleeper, so the spin outlasts the gap between two layers
// of a model, and a nap is a small fraction of the time already waited.
class Patience {
 public:
  enum class Advice : std::uint8_t { spin, yield, attend, nap };

  struct Manner {
    unsigned spins_per_yield;
    Clock::duration attend_every;  // see Node::attend
    Clock::duration nap_after;
  };

  static constexpr Manner alone{256, std::chrono::microseconds(100), std::chrono::milliseconds(10)};
  // More ranks than cores: the awaited peer may need this very core.
  static constexpr Manner crowded{1, std::chrono::milliseconds(1), std::chrono::milliseconds(10)};
  // The caller is computing, perhaps on this very core.
  static constexpr Manner background{1, std::chrono::microseconds(100),
                                     std::chrono::microseconds(500)};

  explicit Patience(const Manner& manner) : manner_(manner) {}

  void reset() {
    spins_ = 0;
    timing_ = false;
  }

  // After each fruitless pass. The clock is read only between spins.
  Advice advise() {
    if (++spins_ < manner_.spins_per_yield) return Advice::spin;
    const Clock::time_point now = Clock::now();
    if (!std::exchange(timing_, true)) since_ = attended_ = now;
    waited_ = now - since_;
    if (waited_ >= manner_.nap_after) return Advice::nap;
    spins_ = 0;
    if (now - attended_ < manner_.attend_every) return Advice::yield;
    attended_ = now;
    return Advice::attend;
  }

  [[nodiscard]] Clock::duration nap() const {
    return std::clamp<Clock::duration>(waited_ / 32, std::chrono::microseconds(50),
                                       std::chrono::milliseconds(10));
  }

 private:
  const Manner& manner_;
  unsigned spins_ = 0;
  bool timing_ = false;
  Clock::time_point since_;
  Clock::time_point attended_;
  Clock::duration waited_{};
};

}  // namespace boltccl::engine
