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
    unsigned spins_per_look;  // at the clock
    Clock::duration yield_every;
    Clock::duration attend_every;  // see Node::attend
    Clock::duration nap_after;
  };

  using Microseconds = std::chrono::microseconds;
  static constexpr Manner alone{32, Microseconds(10), Microseconds(100), Microseconds(10'000)};
  // More ranks than cores. A wait for a peer that needs this very core yields at once.
  static constexpr Manner crowded{1, Microseconds(4), Microseconds(1000), Microseconds(10'000)};
  // The caller is computing, perhaps on this very core.
  static constexpr Manner background{1, Microseconds(0), Microseconds(100), Microseconds(500)};

  explicit Patience(const Manner& manner) : manner_(&manner) {}

  void adopt(const Manner& manner) { manner_ = &manner; }

  void reset() {
    spins_ = 0;
    timing_ = false;
  }

  // After each fruitless pass.
  Advice advise() {
    if (++spins_ < manner_->spins_per_look) return Advice::spin;
    look();
    if (now_ - since_ >= manner_->nap_after) return Advice::nap;
    spins_ = 0;
    if (now_ - attended_ >= manner_->attend_every) {
      attended_ = now_;
      return Advice::attend;
    }
    if (now_ - yielded_ < manner_->yield_every) return Advice::spin;
    yielded_ = now_;
    return Advice::yield;
  }

  void look() {
    now_ = Clock::now();
    if (!std::exchange(timing_, true)) since_ = yielded_ = attended_ = counted_ = now_;
  }
  [[nodiscard]] Clock::time_point last_look() const { return now_; }
  // The time waited since this was last asked.
  Clock::duration take_uncounted() { return now_ - std::exchange(counted_, now_); }

  [[nodiscard]] Clock::duration nap() const {
    return std::clamp<Clock::duration>((now_ - since_) / 32, std::chrono::microseconds(50),
                                       std::chrono::milliseconds(10));
  }

 private:
  const Manner* manner_;
  unsigned spins_ = 0;
  bool timing_ = false;
  Clock::time_point since_;
  Clock::time_point attended_;
  Clock::time_point yielded_;
  Clock::time_point counted_;
  Clock::time_point now_;
};

}  // namespace boltccl::engine
