#include "command/launch/watchdog.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>
#include <vector>

#include "command/launch/random_text.hpp"
#include "platform/fail.hpp"
#include "platform/process.hpp"
#include "platform/waiting.hpp"

namespace boltccl::command {
namespace {

// Any other word on the lifeline is a process group.
constexpr pid_t close_links_word = 0;

// The processes that have Thunderbolt links. Each connects once, closes its links when it can read
// from the connection, and then closes that.
class LinkHolders {
 public:
  explicit LinkHolders(const platform::Listener& listener) : listener_(&listener) {}

  void ask_to_close() {
    asked_ = true;
    admit();
    for (const platform::Socket& holder : holders_) ask(holder);
  }

  [[nodiscard]] bool have_closed() const { return asked_ && holders_.empty(); }

  // Returns after `longest` at most, and at once if `also` is readable.
  void serve(Clock::duration longest, int also = -1) {
    Watched watched = {{also, POLLIN, 0}, {listener_ ? listener_->get() : -1, POLLIN, 0}};
    for (const platform::Socket& holder : holders_) watched.push_back({holder.get(), POLLIN, 0});
    platform::wait_for_any(watched, longest);
    admit();
    std::erase_if(holders_, [](const platform::Socket& holder) { return is_ready(holder.get()); });
  }

 private:
  static void ask(const platform::Socket& holder) {
    [[maybe_unused]] const ssize_t written = ::write(holder.get(), "!", 1);
  }

  void admit() {
    try {
      while (auto holder = listener_ ? listener_->accept() : std::nullopt) {
        if (asked_) ask(*holder);
        holders_.push_back(std::move(*holder));
      }
    } catch (const Error&) {
      listener_ = nullptr;  // out of descriptors, which is no reason to end the job
    }
  }

  const platform::Listener* listener_;
  std::vector<platform::Socket> holders_;
  bool asked_ = false;
};

void stop_groups(std::vector<pid_t>& groups, LinkHolders& holders) {
  const auto signal_all = [&](int number) {
    std::erase_if(groups, [&](pid_t group) { return ::kill(-group, number) != 0; });
  };
  const auto wait_until = [&](Clock::duration longest, auto is_done) {
    for (const auto deadline = Clock::now() + longest; !is_done() && Clock::now() < deadline;) {
      holders.serve(std::chrono::milliseconds(10));
      signal_all(0);  // forgets a group that has ended, before its id can be reused
    }
  };
  signal_all(SIGCONT);
  holders.ask_to_close();
  wait_until(time_to_close_links, [&] { return holders.have_closed(); });
  signal_all(SIGTERM);
  wait_until(grace, [&] { return groups.empty(); });
  signal_all(SIGKILL);
}

void keep_watch(int lifeline, platform::Descriptor links_closed,
                const platform::Listener& listener) {
  LinkHolders holders(listener);
  std::vector<pid_t> groups;
  while (true) {
    holders.serve(std::chrono::minutes(1), lifeline);
    if (is_ready(lifeline)) {
      pid_t word = 0;
      if (::read(lifeline, &word, sizeof word) <= 0) break;
      if (word == close_links_word) {
        holders.ask_to_close();
      } else {
        groups.push_back(word);
      }
    }
    if (holders.have_closed()) links_closed = {};
  }
  stop_groups(groups, holders);
}

}  // namespace

Watchdog::Watchdog(const std::function<void()>& prepare)
    : name_("boltccl-" + random_text(12)), listener_(platform::Address::local(name_)) {
  platform::Pipe lifeline = platform::make_pipe();
  platform::Pipe closed = platform::make_pipe();
  id_ = ::fork();
  if (id_ < 0) fail_system("start the watchdog");
  if (id_ == 0) {
    sigset_t all;
    sigfillset(&all);
    ::sigprocmask(SIG_BLOCK, &all, nullptr);
    for (int stream = 0; stream < 3; ++stream) ::close(stream);
    lifeline.write = {};
    prepare();
    keep_watch(lifeline.read.get(), std::move(closed.write),
               platform::Listener(std::move(listener_)));
    ::_exit(0);
  }
  ::setpgid(id_, id_);  // out of reach of a signal to the launcher's group
  lifeline_ = std::move(lifeline.write);
  links_closed_ = std::move(closed.read);
}

Watchdog::~Watchdog() {
  if (!lifeline_) return;
  ::kill(id_, SIGKILL);
  stop_ranks();
}

void Watchdog::enlist_this_group() const { tell(::getpgrp()); }

void Watchdog::close_links() const { tell(close_links_word); }

void Watchdog::stop_ranks() {
  lifeline_ = {};
  while (::waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Watchdog::tell(pid_t word) const {
  platform::write_all(lifeline_.get(), {reinterpret_cast<const char*>(&word), sizeof word});
}

}  // namespace boltccl::command
