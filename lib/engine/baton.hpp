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
    if (try_lock()) [[likely]]
      return;
    askers_.fetch_add(1, std::memory_order_relaxed);
    for (int tries = 0; held_.load(std::memory_order_relaxed) || !try_lock(); ++tries) wait(tries);
    askers_.fetch_sub(1, std::memory_order_relaxed);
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
  static void wait(int tries) {
    if (tries < 64) {
      platform::relax();
    } else if (tries < 1024) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }

  std::atomic<bool> held_ = false;
  std::atomic<int> askers_ = 0;
};

}  // namespace boltccl::engine
