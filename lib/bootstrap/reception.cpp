#include "bootstrap/reception.hpp"

#include "platform/cancellation.hpp"
#include "platform/fail.hpp"

namespace boltccl::bootstrap {

Reception::Reception(std::vector<platform::Listener> listeners, const control::Key& key)
    : door_(std::move(listeners), key),
      thread_(platform::start_thread("boltccl-door", [this] { serve(); })) {}

Reception::~Reception() {
  stop_.ring();
  thread_.join();
}

platform::Socket Reception::take(int rank, control::Purpose purpose, Clock::time_point deadline) {
  platform::Socket socket;
  const auto has_come = [&] {
    const auto found = std::ranges::find_if(guests_, [&](const control::Guest& guest) {
      return guest.introduction.rank == rank && guest.introduction.purpose == purpose;
    });
    if (found == guests_.end() && failure_) throw Error(*failure_);
    if (found == guests_.end()) return false;
    socket = std::move(found->socket);
    guests_.erase(found);
    return true;
  };
  platform::await(deadline, [&](Clock::time_point until) {
    std::unique_lock lock(mutex_);
    return arrived_.wait_until(lock, until, has_come);
  });
  if (!socket) fail(BOLTCCL_TIMED_OUT, "rank {} did not connect in time", rank);
  return socket;
}

void Reception::serve() {
  std::vector<pollfd> watched;
  do {
    watched.assign(1, stop_.watch());
    door_.watch(watched);
    platform::wait_for_any(watched, std::chrono::hours(1));
    const std::lock_guard lock(mutex_);
    try {
      for (control::Guest& guest : door_.admit()) guests_.push_front(std::move(guest));
    } catch (const Error& error) {
      failure_ = error;
    }
    arrived_.notify_all();
  } while (watched[0].revents == 0 && !failure_);
}

}  // namespace boltccl::bootstrap
