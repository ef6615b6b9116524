#pragma once

#include <boltccl/error.hpp>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "control/door.hpp"

namespace boltccl::bootstrap {

// Takes this rank's incoming connections during start-up, and holds each until it is asked for.
// Once a job has started, nothing listens.
class Reception {
 public:
  Reception(std::vector<platform::Listener> listeners, const control::Key& key);
  Reception(const Reception&) = delete;
  Reception& operator=(const Reception&) = delete;
  ~Reception();

  // The latest connection that `rank` has made for `purpose`.
  platform::Socket take(int rank, control::Purpose purpose, Clock::time_point deadline);

 private:
  void serve();

  control::Door door_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<control::Guest> guests_;
  std::optional<Error> failure_;
  platform::Bell stop_;
  std::thread thread_;
};

}  // namespace boltccl::bootstrap
