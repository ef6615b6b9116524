// A call in the background, which holds its arrays and its communicator until it has ended.
#pragma once

#include <condition_variable>
#include <mutex>
#include <vector>

#include "membership.hpp"

namespace boltccl::python {

// Tells a Python thread which calls have ended, so that the library's threads never need the GIL.
// Copies share one queue.
class Announcements {
 public:
  using Ticket = std::uintptr_t;

  void post(Ticket ticket) const;
  // Empty if none came in time.
  [[nodiscard]] std::vector<Ticket> take(double seconds) const;

 private:
  struct Queue {
    std::mutex mutex;
    std::condition_variable posted;
    std::vector<Ticket> tickets;
  };
  std::shared_ptr<Queue> queue_ = std::make_shared<Queue>();
};

class PendingCall {
 public:
  PendingCall(std::shared_ptr<Membership> membership, std::unique_ptr<BackgroundCall> call)
      : membership_(std::move(membership)), outcome_(call->outcome), call_(std::move(call)) {}
  PendingCall(PendingCall&&) = default;
  PendingCall& operator=(PendingCall&&) = delete;
  // Does not wait: the call goes on.
  ~PendingCall();

  // False if it is still running after `seconds`. A failure is thrown each time.
  bool wait(std::optional<double> seconds);
  // Posts `ticket` when the call has ended. It serves once for a call that is running.
  void announce(const Announcements& to, Announcements::Ticket ticket);
  // Aborts the communicator, whose requests then fail with BOLTCCL_TIMED_OUT and `message`.
  void time_out(const std::string& message);

  [[nodiscard]] Status status() const { return outcome_->status; }
  [[nodiscard]] const std::shared_ptr<Membership>& membership() const { return membership_; }

 private:
  [[nodiscard]] bool is_ours_to_complete() const {
    return !taken_ && !membership_->is_being_destroyed();
  }
  void complete(std::optional<double> seconds);
  void doze();
  void leave_to_library(std::optional<Announcements> to, Announcements::Ticket ticket);

  std::shared_ptr<Membership> membership_;
  std::shared_ptr<Outcome> outcome_;
  std::unique_ptr<BackgroundCall> call_;
  bool taken_ = false;  // another thread is waiting for the request, or the library has it
};

}  // namespace boltccl::python
