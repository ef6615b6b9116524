#include "command/launch/watchdog.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>
#include <vector>

#include "command/launch/signals.hpp"
#include "platform/fail.hpp"
#include "platform/process.hpp"

namespace boltccl::command {
namespace {

[[noreturn]] void keep_watch(int lifeline) {
  sigset_t all;
  sigfillset(&all);
  ::sigprocmask(SIG_BLOCK, &all, nullptr);
  for (int stream = 0; stream < 3; ++stream) ::close(stream);

  std::vector<pid_t> groups;
  for (pid_t group = 0; ::read(lifeline, &group, sizeof group) > 0;) groups.push_back(group);

  const auto signal_all = [&](int number) {
    std::erase_if(groups, [&](pid_t group) { return ::kill(-group, number) != 0; });
  };
  signal_all(SIGTERM);
  const auto deadline = std::chrono::steady_clock::now() + grace;
  while (!groups.empty() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    signal_all(0);  // forgets a group that has ended, before its id can be reused
  }
  signal_all(SIGKILL);
  ::_exit(0);
}

}  // namespace

Watchdog::Watchdog() {
  platform::Pipe pipe = platform::make_pipe();
  id_ = ::fork();
  if (id_ < 0) fail_system("start the watchdog");
  if (id_ == 0) {
    pipe.write = {};
    keep_watch(pipe.read.get());
  }
  ::setpgid(id_, id_);  // out of reach of a signal to the launcher's group
  lifeline_ = std::move(pipe.write);
}

Watchdog::~Watchdog() {
  ::kill(id_, SIGKILL);
  ::waitpid(id_, nullptr, 0);
}

void Watchdog::enlist_this_group() const {
  const pid_t group = ::getpgrp();
  platform::write_all(lifeline_.get(), {reinterpret_cast<const char*>(&group), sizeof group});
}

}  // namespace boltccl::command
