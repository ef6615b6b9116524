// Ways for a thread to wait, and to be woken.
#pragma once

#include <poll.h>

#include <functional>
#include <span>
#include <thread>

#include "platform/clock.hpp"
#include "platform/descriptor.hpp"

namespace boltccl::platform {

// One turn of a spin loop.
inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb" ::: "memory");  // "yield" does nothing on cores without SMT
#endif
}

// Where this thread is running just now.
unsigned current_core();

// Also keeps the descriptor from other programs.
void make_nonblocking(const Descriptor& descriptor);

// Sleeps until a descriptor is ready, `longest` has passed, or a signal arrives.
void wait_for_any(std::span<pollfd> watched, Clock::duration longest);

// False if the deadline came first. A Cancellation can end it.
bool wait_for(int descriptor, short events, Clock::time_point deadline);

// Wakes a thread that is watching its descriptor, or is about to.
class Bell {
 public:
  Bell();

  void ring() const;
  void silence() const;
  [[nodiscard]] pollfd watch() const { return {ear_.get(), POLLIN, 0}; }

 private:
  Descriptor ear_;
  Descriptor rope_;
};

// A thread of the library's own, which the host program's signals never land on.
std::thread start_thread(const char* name, std::function<void()> work);
// Apart from those.
bool program_has_one_thread();

}  // namespace boltccl::platform
