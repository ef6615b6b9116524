#include "request.hpp"

#include <thread>

namespace boltccl::python {
namespace {

using Seconds = std::chrono::duration<double>;
using Clock = std::chrono::steady_clock;

void sleep_briefly() {
  const Unlocked unlocked;
  std::this_thread::sleep_for(std::chrono::microseconds(100));
}

}  // namespace

void Announcements::post(Ticket ticket) const {
  const std::lock_guard lock(queue_->mutex);
  queue_->tickets.push_back(ticket);
  queue_->posted.notify_one();
}

std::vector<Announcements::Ticket> Announcements::take(double seconds) const {
  // A forked child never drops this copy, and so never destroys what a lost thread was waiting on.
  const std::shared_ptr<Queue> queue = queue_;
  const Unlocked unlocked;
  std::unique_lock lock(queue->mutex);
  queue->posted.wait_for(lock, Seconds(seconds), [&] { return !queue->tickets.empty(); });
  return std::exchange(queue->tickets, {});
}

PendingCall::~PendingCall() {
  if (!call_ || outcome_->done) return;
  try {
    if (is_ours_to_complete() && !membership_->is_inherited()) leave_to_library(std::nullopt, 0);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it then stays until the close
  }
  if (!outcome_->done) membership_->adopt(std::move(call_));
}

bool PendingCall::wait(std::optional<double> seconds) {
  if (seconds && !(*seconds >= 0)) refuse("seconds must be 0 or more");
  if (!outcome_->done) {
    const Membership::Lease lease(membership_, Membership::Lease::For::earlier_call);
    const Clock::time_point start = seconds ? Clock::now() : Clock::time_point();
    while (!outcome_->done && !is_ours_to_complete()) {
      if (seconds && Clock::now() - start >= Seconds(*seconds)) return false;
      doze();
    }
    if (!outcome_->done) complete(seconds);
    if (!outcome_->done) return false;
  }
  call_.reset();
  if (!outcome_->error) return true;
  const bool timed_out = membership_->timeout && outcome_->error->code() == BOLTCCL_ABORTED;
  throw Error(timed_out ? *membership_->timeout : *outcome_->error);
}

void PendingCall::time_out(const std::string& message) {
  if (outcome_->done || membership_->timeout) return;
  membership_->timeout.emplace(BOLTCCL_TIMED_OUT, message);
  membership_->abort();
}

void PendingCall::complete(std::optional<double> seconds) {
  bool done = true;
  taken_ = true;
  try {
    const Unlocked unlocked;
    Request& request = call_->request;
    done = !seconds || request.wait_for(Seconds(*seconds));
    if (done) outcome_->status = request.wait();
  } catch (const Error& error) {
    outcome_->error = error;
  }
  taken_ = false;
  outcome_->done = done;
  raise_if_interrupted();
}

// While another thread completes the call. Ctrl-C acts as it does in the library's own waits.
void PendingCall::doze() {
  sleep_briefly();
  if (PyErr_CheckSignals() == 0) return;
  membership_->abort();
  while (!outcome_->done && !is_ours_to_complete()) sleep_briefly();
  throw nb::python_error();
}

void PendingCall::announce(const Announcements& to, Announcements::Ticket ticket) {
  if (outcome_->done) return to.post(ticket);
  const Membership::Lease lease(membership_, Membership::Lease::For::earlier_call);
  while (membership_->is_being_destroyed()) doze();
  if (outcome_->done) return to.post(ticket);
  if (taken_) refuse("another thread is waiting for this request");
  leave_to_library(to, ticket);
}

void PendingCall::leave_to_library(std::optional<Announcements> to, Announcements::Ticket ticket) {
  taken_ = true;
  std::move(call_->request)
      .when_done([outcome = outcome_, to = std::move(to), ticket](const Error* error,
                                                                  const Status& status) {
        if (error != nullptr) outcome->error = *error;
        outcome->status = status;
        outcome->done = true;
        if (to) to->post(ticket);
      });
}

}  // namespace boltccl::python
