#pragma once

#include <atomic>
#include <future>
#include <memory>

#include "platform/cancellation.hpp"
#include "platform/waiting.hpp"

namespace boltccl::platform {

// Blocking work on a thread of its own. If its result is never taken, it is cancelled and left to
// end by itself, so it must own all that it uses.
template <class Result>
class Errand {
 public:
  explicit Errand(std::function<Result()> work) {
    const auto check = [dropped = dropped_] {
      if (*dropped) throw Error(BOLTCCL_ABORTED, "the result is no longer wanted");
    };
    auto task = std::make_shared<std::packaged_task<Result()>>(
        [check, work = std::move(work)] { return run_cancellably(check, work); });
    result_ = task->get_future();
    thread_ = start_thread("boltccl-errand", [task] { (*task)(); });
  }
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  ~Errand() {
    *dropped_ = true;
    if (thread_.joinable()) thread_.detach();
  }

  Result take() {
    await(Clock::time_point::max(), [&](Clock::time_point until) {
      return result_.wait_until(until) == std::future_status::ready;
    });
    thread_.join();
    return result_.get();
  }

 private:
  std::shared_ptr<std::atomic<bool>> dropped_ = std::make_shared<std::atomic<bool>>(false);
  std::future<Result> result_;
  std::thread thread_;
};

}  // namespace boltccl::platform
