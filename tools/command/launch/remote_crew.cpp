#include "command/launch/remote_crew.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "platform/fail.hpp"

namespace boltccl::command {

RemoteCrew::RemoteCrew(const Job& job, const Signals& signals, LineRelay& relay, int input)
    : hostfile_(*job.options.hosts),
      variables_(job_variables(job.options)),
      input_(input < 0 ? ::open("/dev/null", O_RDONLY | O_CLOEXEC)
                       : ::fcntl(input, F_DUPFD_CLOEXEC, 3)) {
  if (!input_) fail_system("open the standard input");
  platform::allow_descriptors(12 * hostfile_.hosts.size() + 64);
  for (const Hostfile::Host& host : hostfile_.hosts) {
    hosts_.emplace_back(job, variables_, host, signals, relay);
  }
}

// The agents get time to clear up, so that nothing of the job outlasts the command.
RemoteCrew::~RemoteCrew() {
  dismiss_all();
  const Clock::time_point deadline = Clock::now() + time_to_close_links + 2 * grace;
  while (has_started_ && Clock::now() < deadline &&
         std::ranges::any_of(hosts_, &RemoteHost::lingers)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

void RemoteCrew::watch(Watched& watched) const {
  for (const RemoteHost& host : hosts_) host.watch(watched);
}

std::vector<Departure> RemoteCrew::advance(const Signals::Event& /*event*/) {
  std::vector<Departure> departures;
  for (RemoteHost& host : hosts_) host.advance(departures);
  if (!has_started_) start_if_ready();
  return departures;
}

std::vector<int> RemoteCrew::running() const {
  std::vector<int> ranks;
  for (const RemoteHost& host : hosts_) {
    ranks.insert(ranks.end(), host.running().begin(), host.running().end());
  }
  std::ranges::sort(ranks);
  return ranks;
}

void RemoteCrew::close_links() {
  if (!has_started_) dismiss_all();
  tell_all(Message::Kind::close_links);
}

bool RemoteCrew::links_are_closed() const {
  return std::ranges::all_of(hosts_, &RemoteHost::links_are_closed);
}

void RemoteCrew::signal(int number) {
  const auto index = std::ranges::find(portable_signals, number) - portable_signals.begin();
  tell_all(Message::Kind::signal, static_cast<int>(index));
}

void RemoteCrew::start_if_ready() {
  const auto has_answered = [](const auto& host) { return host.ready() || host.is_dismissed(); };
  if (!std::ranges::all_of(hosts_, has_answered)) return;
  if (std::ranges::any_of(hosts_, &RemoteHost::is_dismissed)) return dismiss_all();
  has_started_ = true;
  const std::string& name = hostfile_.coordinator;
  const std::string host = name.find(':') == std::string::npos ? name : '[' + name + ']';
  tell_all(Message::Kind::start, 0, fmt::format("{}:{}", host, *hosts_.front().ready()));
  hosts_.front().channel().carry_from(STDIN_FILENO, std::move(input_));
}

void RemoteCrew::dismiss_all() {
  for (RemoteHost& host : hosts_) host.dismiss();
}

void RemoteCrew::tell_all(Message::Kind kind, int number, std::string_view text) {
  if (!has_started_) return;
  for (RemoteHost& host : hosts_) host.channel().send(kind, number, text);
}

}  // namespace boltccl::command
