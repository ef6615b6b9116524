#pragma once

#include <atomic>
#include <thread>

#include "platform/waiting.hpp"

namespace boltccl::engine {

// A lock that a spinning thread can keep for as long as nobody else wants it, and pass on when
// somebody does. Taking it unopposed costs one atomic operation, and releasing it none.
class Baton {
 public:
  bool try_lock() { return !held_.exchange(true, std::memory_order_acquire); }

  void lock() {
    if (!try_lock()) [[unlikely]]
      try_lock_until(Clock::time_point::max());
  }

  bool try_lock_until(Clock::time_point deadline) {
    askers_.fetch_add(1, std::memory_order_relaxed);
    bool taken = false;
    for (int tries = 0; !taken && (tries < yields_until || Clock::now() < deadline); ++tries) {
      taken = !held_.load(std::memory_order_relaxed) && try_lock();
      if (!taken) wait(tries);
    }
    askers_.fetch_sub(1, std::memory_order_relaxed);
    return taken;
  }

  void unlock() { held_.store(false, std::memory_order_release); }

  [[nodiscard]] bool wanted() const { return askers_.load(std::memory_order_relaxed) > 0; }

  // Lets another thread have it, and takes it back.
  void pass() {
    unlock();
    for (int tries = 0; wanted() && !held_.load(std::memory_order_relaxed); ++tries) wait(tries);
    lock();
  }

 private:
  static constexpr int spins_until = 64;
  static constexpr int yields_until = 1024;

  static void wait(int tries) {
    if (tries < spins_until) {
      platform::relax();
    } else if (tries < yields_until) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }

  std::atomic<bool> held_ = false;
  std::atomic<int> askers_ = 0;
};

}  // namespace boltccl::engine
