// Blocking work that can be called off, such as a start-up. Its waits go through await(), which now
// and then asks whether to go on.
#pragma once

#include <boltccl/error.hpp>

#include <functional>

#include "platform/clock.hpp"

namespace boltccl::platform {

// Not an Error, so that it passes the handlers that would retry or try another way.
struct Cancelled : std::exception {
  // NOLINTNEXTLINE(bugprone-throw-keyword-missing): it is kept, to be thrown later
  explicit Cancelled(Error why) : cause(std::move(why)) {}
  [[nodiscard]] const char* what() const noexcept override { return cause.what(); }

  Error cause;
};

// While it lives, this thread's waits call `check`, and throw the Error of that as Cancelled.
class Cancellation {
 public:
  explicit Cancellation(std::function<void()> check);
  // Spares each wait for its first `grace`, so work that keeps moving runs to its end.
  explicit Cancellation(Seconds grace);
  Cancellation(const Cancellation&) = delete;
  Cancellation& operator=(const Cancellation&) = delete;
  ~Cancellation();

  // For a loop that spins. It has been waiting since `start`.
  static void check(Clock::time_point start = {});

 private:
  Cancellation* outer_;
  std::function<void()> check_;
  Seconds grace_{0};
  Clock::time_point checked_ = Clock::now();
};

// Runs `work`, and throws what `check` does if that ends it.
auto run_cancellably(std::function<void()> check, const auto& work) {
  try {
    const Cancellation cancellation(std::move(check));
    return work();
  } catch (const Cancelled& cancelled) {
    throw Error(cancelled.cause);
  }
}

// Calls `wait`, which returns by the time that it is given, until it says true. False if the
// deadline came first. No lock may be held, since a check can run the program's own code.
bool await(Clock::time_point deadline, const std::function<bool(Clock::time_point)>& wait);

void sleep_for(Seconds length);

}  // namespace boltccl::platform
