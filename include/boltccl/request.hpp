// A non-blocking call, as <boltccl/boltccl.hpp> returns it.
#pragma once

#include <boltccl/boltccl.h>
#include <boltccl/error.hpp>

#include <chrono>
#include <concepts>
#include <exception>
#include <memory>
#include <tuple>
#include <utility>

namespace boltccl {

using Status = boltccl_status_t;

namespace detail {

inline void check(boltccl_result_t result) {
  if (result != BOLTCCL_SUCCESS) throw Error(result, boltccl_last_error());
}

}  // namespace detail

// A call in progress. Its buffers are in use until it completes, so the destructor waits, and drops
// any error. While an exception unwinds, it waits a second and then aborts the communicator.
class [[nodiscard]] Request {
 public:
  Request() = default;
  explicit Request(boltccl_request_t handle, boltccl_comm_t comm = nullptr)
      : handle_(handle), comm_(comm) {}
  Request(Request&& other) noexcept { swap(other); }
  Request& operator=(Request&& other) noexcept {
    Request(std::move(other)).swap(*this);
    return *this;
  }
  ~Request() {
    int done = 0;
    if (handle_ != nullptr && std::uncaught_exceptions() > exceptions_) {
      boltccl_wait_for(&handle_, 1, &done, nullptr);
      if (done == 0) boltccl_comm_abort(comm_);
    }
    boltccl_wait(&handle_, nullptr);
  }

  // The status means something only for a receive.
  Status wait() {
    if (handle_ != nullptr) detail::check(boltccl_wait(&handle_, &status_));
    return status_;
  }

  // False if it is still running after `limit`.
  bool wait_for(std::chrono::duration<double> limit) {
    int done = 1;
    if (handle_ != nullptr)
      detail::check(boltccl_wait_for(&handle_, limit.count(), &done, &status_));
    return done != 0;
  }

  bool test() {
    int done = 1;
    if (handle_ != nullptr) detail::check(boltccl_test(&handle_, &done, &status_));
    return done != 0;
  }

  // Leaves the call to end in the background, and then calls `then(error, status)` as a
  // boltccl_done_fn. The error is null on success. It must not throw.
  template <std::invocable<const Error*, const Status&> Then>
  void when_done(Then then) && {
    if (handle_ == nullptr) return then(nullptr, status_);
    // NOLINTNEXTLINE(bugprone-exception-escape): nobody could catch it on the library's thread
    const auto call = [](boltccl_result_t result, const Status* status, void* context) noexcept {
      const std::unique_ptr<Then> function(static_cast<Then*>(context));
      if (result == BOLTCCL_SUCCESS) return (*function)(nullptr, *status);
      const Error error(result, boltccl_last_error());
      (*function)(&error, *status);
    };
    auto function = std::make_unique<Then>(std::move(then));
    detail::check(boltccl_when_done(&handle_, call, function.get()));
    std::ignore = function.release();
  }

 private:
  void swap(Request& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(comm_, other.comm_);
    std::swap(status_, other.status_);
  }

  boltccl_request_t handle_ = nullptr;
  boltccl_comm_t comm_ = nullptr;
  int exceptions_ = std::uncaught_exceptions();
  Status status_{};
};

}  // namespace boltccl
