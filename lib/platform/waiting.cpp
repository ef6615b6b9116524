#include "platform/waiting.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

#include "platform/cancellation.hpp"
#include "platform/fail.hpp"

#ifdef __APPLE__
#include <libproc.h>
#include <pthread/qos.h>
#include <sys/select.h>
#endif

namespace boltccl::platform {
namespace {

std::atomic<int> own_threads = 0;
// A forked child has none of them.
[[maybe_unused]] const int forgets_threads =
    ::pthread_atfork(nullptr, nullptr, [] { own_threads = 0; });

// New threads inherit the mask. Faults stay unblocked, so that crash handlers still see them.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigdelset(&blocked, fault);
    ::pthread_sigmask(SIG_SETMASK, &blocked, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

void make_nonblocking(const Descriptor& descriptor) {
  if (::fcntl(descriptor.get(), F_SETFD, FD_CLOEXEC) != 0 ||
      ::fcntl(descriptor.get(), F_SETFL, O_NONBLOCK) != 0) {
    fail_system("configure a descriptor");
  }
}

void wait_for_any(std::span<pollfd> watched, Clock::duration longest) {
  using namespace std::chrono;
  longest = std::min<Clock::duration>(longest, 1h);
  for (pollfd& entry : watched) entry.revents = 0;
#ifdef __APPLE__
  // poll counts in milliseconds, and there is no ppoll, so select does the short waits.
  if (longest < 1ms) {
    std::array<fd_set, 2> sets{};
    int limit = 0;
    for (const pollfd& entry : watched) {
      if (entry.fd < 0 || entry.fd >= FD_SETSIZE) continue;
      if (entry.events & POLLIN) FD_SET(entry.fd, sets.data());
      if (entry.events & POLLOUT) FD_SET(entry.fd, &sets[1]);
      limit = std::max(limit, entry.fd + 1);
    }
    timeval wait{0, static_cast<suseconds_t>(duration_cast<microseconds>(longest).count())};
    ::select(limit, sets.data(), &sets[1], nullptr, &wait);
  }
  ::poll(watched.data(), static_cast<nfds_t>(watched.size()),
         static_cast<int>(duration_cast<milliseconds>(longest).count()));
#else
  const timespec limit{duration_cast<seconds>(longest).count(), nanoseconds(longest % 1s).count()};
  ::ppoll(watched.data(), watched.size(), &limit, nullptr);
#endif
}

bool wait_for(int descriptor, short events, Clock::time_point deadline) {
  pollfd watched{descriptor, events, 0};
  return await(deadline, [&](Clock::time_point until) {
    wait_for_any({&watched, 1}, time_until(until));
    return watched.revents != 0;
  });
}

Bell::Bell() {
  std::array<int, 2> ends{};
  if (::pipe(ends.data()) != 0) fail_system("open a pipe");
  ear_ = Descriptor(ends[0]);
  rope_ = Descriptor(ends[1]);
  make_nonblocking(ear_);
  make_nonblocking(rope_);
}

void Bell::ring() const {
  // A full pipe is ringing already.
  [[maybe_unused]] const ssize_t written = ::write(rope_.get(), "", 1);
}

void Bell::silence() const {
  std::array<char, 256> rings{};
  [[maybe_unused]] const ssize_t taken = ::read(ear_.get(), rings.data(), rings.size());
}

unsigned current_core() {
#ifdef __APPLE__
  std::size_t core = 0;
  ::pthread_cpu_number_np(&core);
#else
  const int core = ::sched_getcpu();
#endif
  return static_cast<unsigned>(core);
}

std::thread start_thread(const char* name, std::function<void()> work) {
  const SignalsBlocked blocked;
  return std::thread([name, work = std::move(work)] {
#ifdef __APPLE__
    ::pthread_setname_np(name);
    // Keeps the thread on the performance cores, and its short sleeps short.
    ::pthread_set_qos_class_self_np(QOS_CLASS_USER_INTERACTIVE, 0);
#else
    ::pthread_setname_np(::pthread_self(), name);
#endif
    ++own_threads;
    work();
    --own_threads;
  });
}

// A thread of ours that is just starting or ending counts as the program's.
bool program_has_one_thread() {
  const int own = own_threads;
#ifdef __APPLE__
  proc_taskinfo info{};
  ::proc_pidinfo(::getpid(), PROC_PIDTASKINFO, 0, &info, sizeof info);
  const int all = info.pti_threadnum;
#else
  struct stat folder = {};
  ::stat("/proc/self/task", &folder);
  const int all = static_cast<int>(folder.st_nlink) - 2;
#endif
  return all == own + 1 && own == own_threads;
}

}  // namespace boltccl::platform
