#include "command/launch/signals.hpp"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>

#include "platform/fail.hpp"
#include "platform/waiting.hpp"

namespace boltccl::command {
namespace {

volatile std::sig_atomic_t event_descriptor = -1;

void record(int number, siginfo_t* info, void* /*context*/) {
  const int saved = errno;
  const Signals::Event event{number, info->si_pid};
  [[maybe_unused]] const ssize_t written = ::write(event_descriptor, &event, sizeof event);
  errno = saved;
}

}  // namespace

bool is_ready(int descriptor) {
  pollfd watched{descriptor, POLLIN, 0};
  return ::poll(&watched, 1, 0) > 0;
}

Signals::Signals() : events_(platform::make_pipe()) {
  ::fcntl(events_.write.get(), F_SETFL, O_NONBLOCK);
  event_descriptor = events_.write.get();
  struct sigaction action = {};
  action.sa_sigaction = record;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP;
  sigemptyset(&action.sa_mask);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    sigaddset(&action.sa_mask, numbers[i]);
    ::sigaction(numbers[i], nullptr, &previous_[i]);
    const bool under_nohup = numbers[i] == SIGHUP && previous_[i].sa_handler == SIG_IGN;
    if (under_nohup || numbers[i] == SIGPIPE || numbers[i] == SIGTTIN) {
      std::signal(numbers[i], SIG_IGN);
    } else {
      ::sigaction(numbers[i], &action, nullptr);
    }
  }
  ::pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, &previous_mask_);
}

void Signals::restore() const {
  ::pthread_sigmask(SIG_SETMASK, &previous_mask_, nullptr);
  for (std::size_t i = 0; i < numbers.size(); ++i) ::sigaction(numbers[i], &previous_[i], nullptr);
}

Signals::Event Signals::wait(Watched watched, Deadline deadline) const {
  watched.push_back({events_.read.get(), POLLIN, 0});
  std::erase_if(watched, [](const pollfd& one) { return one.fd < 0; });
  platform::wait_for_any(watched,
                         deadline ? std::min<Clock::duration>(time_until(*deadline), tick) : tick);
  if (!is_ready(events_.read.get())) return {};
  Event event;
  if (::read(events_.read.get(), &event, sizeof event) < 0) fail_system("read a signal");
  return event;
}

}  // namespace boltccl::command
