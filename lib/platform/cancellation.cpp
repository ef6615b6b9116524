#include "platform/cancellation.hpp"

#include <thread>
#include <utility>

namespace boltccl::platform {
namespace {

constexpr std::chrono::milliseconds check_interval{20};

thread_local Cancellation* innermost = nullptr;

}  // namespace

Cancellation::Cancellation(std::function<void()> check)
    : outer_(std::exchange(innermost, this)), check_(std::move(check)) {}

Cancellation::Cancellation(Seconds grace)
    : Cancellation(innermost != nullptr ? innermost->check_ : [] {}) {
  grace_ = grace;
}

Cancellation::~Cancellation() { innermost = outer_; }

void Cancellation::check(Clock::time_point start) {
  Cancellation* const self = innermost;
  if (self == nullptr) return;
  const Clock::time_point now = Clock::now();
  if (now - self->checked_ < check_interval || now - start < self->grace_) return;
  self->checked_ = now;
  try {
    self->check_();
  } catch (const Error& cause) {
    throw Cancelled(cause);
  }
}

bool await(Clock::time_point deadline, const std::function<bool(Clock::time_point)>& wait) {
  const Clock::time_point start = Clock::now();
  const Seconds slice = innermost != nullptr ? check_interval : std::chrono::hours(1);
  do {
    Cancellation::check(start);
    if (wait(std::min(deadline, deadline_after(slice)))) return true;
  } while (Clock::now() < deadline);
  return false;
}

void sleep_for(Seconds length) {
  await(deadline_after(length), [](Clock::time_point until) {
    std::this_thread::sleep_until(until);
    return false;
  });
}

}  // namespace boltccl::platform
