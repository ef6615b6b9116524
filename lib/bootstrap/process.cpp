#include "bootstrap/process.hpp"

#include <pthread.h>

#include <cstdlib>
#include <mutex>

#include "platform/interrupt.hpp"
#include "shm/transport.hpp"

namespace boltccl::bootstrap {
namespace {

constexpr Seconds exit_patience{2};

struct Process {
  struct Entry {
    std::weak_ptr<engine::Node> node;
    std::weak_ptr<void> remains;  // outlasts the node's destructor, which closes its links
    engine::Node* claimed = nullptr;
    std::thread::id last_claimant;
  };

  std::mutex mutex;
  std::vector<Entry> nodes;
  std::vector<std::unique_ptr<RendezvousHost>> hosts;
  std::vector<std::shared_ptr<engine::Node>> forking;
  bool guards_devices = false;
  std::shared_ptr<platform::Socket> launcher;
  Process* parent = nullptr;  // after a fork, so that leak checkers can still reach it
};

void prepare_fork();
template <bool in_child>
void finish_fork();

// Never destroyed, since a static communicator may outlast it.
Process*& current_process() {
  static Process* current = [] {
    ::pthread_atfork(prepare_fork, finish_fork<false>, finish_fork<true>);
    return new Process;
  }();
  return current;
}

Process& process() { return *current_process(); }

void prepare_fork() {
  Process& self = process();
  self.mutex.lock();
  for (const Process::Entry& entry : self.nodes) {
    if (auto node = entry.node.lock()) self.forking.push_back(std::move(node));
  }
  for (const auto& node : self.forking) node->control().prepare_fork();
}

// A child has none of its parent's threads, so it leaves the nodes be and starts afresh.
template <bool in_child>
void finish_fork() {
  Process& self = process();
  for (const auto& node : self.forking) node->control().finish_fork(in_child);
  if constexpr (in_child) {
    for (const auto& node : self.forking) node->disown();
    if (self.launcher) *self.launcher = {};
    current_process() = new Process;
    process().parent = &self;
  } else {
    const auto nodes = std::exchange(self.forking, {});
    self.mutex.unlock();
  }
}

void shut_down_all(const std::optional<Error>& cause) {
  std::vector<std::shared_ptr<engine::Node>> nodes;
  std::vector<std::weak_ptr<void>> closing;
  {
    Process& self = process();
    const std::lock_guard lock(self.mutex);
    self.hosts.clear();
    for (const Process::Entry& entry : self.nodes) {
      if (auto node = entry.node.lock()) {
        nodes.push_back(std::move(node));
      } else {
        closing.push_back(entry.remains);
      }
    }
  }
  const Clock::time_point deadline = deadline_after(exit_patience);
  for (const auto& node : nodes) {
    if (node->is_reachable(exit_patience / 4)) node->shut_down(exit_patience, cause);
  }
  while (!std::ranges::all_of(closing, &std::weak_ptr<void>::expired) && Clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void leave_at_exit() { shut_down_all(std::nullopt); }

// Registered this early, it runs after the program's own handlers and static destructors, which
// may yet close their communicators.
[[gnu::constructor(101)]] void register_at_load() { static_cast<void>(std::atexit(leave_at_exit)); }

void obey_launcher(const platform::Socket& launcher) {
  platform::wait_for(launcher.get(), POLLIN, Clock::time_point::max());
  shut_down_all(Error(BOLTCCL_ABORTED, launcher_stops));
}

// Closed if there is no launcher, or the variable has outlived it.
platform::Socket call_launcher(const std::string& name) {
  try {
    if (name.empty()) return {};
    return platform::Socket::connect(platform::Address::local(name), deadline_after(exit_patience));
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

NodeClaim::NodeClaim() {
  Process& self = process();
  const std::lock_guard lock(self.mutex);
  std::erase_if(self.nodes, [](const Process::Entry& entry) { return entry.remains.expired(); });
  std::ranges::partition(self.nodes, [](const Process::Entry& entry) {
    return entry.last_claimant == std::this_thread::get_id();
  });
  auto entry = std::ranges::find_if(self.nodes, [&](const Process::Entry& candidate) {
    return candidate.claimed == nullptr && (node_ = candidate.node.lock()) &&
           !node_->has_shut_down();
  });
  if (entry == self.nodes.end()) {
    auto remains = std::make_shared<char>();
    node_ = std::shared_ptr<engine::Node>(new engine::Node(shm::make_loopback()),
                                          [remains](engine::Node* node) mutable {
                                            delete node;
                                            remains.reset();
                                          });
    entry = self.nodes.insert(self.nodes.end(), {node_, remains, nullptr, {}});
  }
  entry->claimed = node_.get();
  entry->last_claimant = std::this_thread::get_id();
}

NodeClaim::~NodeClaim() {
  Process& self = process();
  const std::lock_guard lock(self.mutex);
  for (Process::Entry& entry : self.nodes) {
    if (entry.claimed == node_.get()) entry.claimed = nullptr;
  }
}

void NodeClaim::hurry() const {
  if (node_.use_count() == 1) node_->shut_down(exit_patience / 2);
}

StopRequests::StopRequests(const std::string& launcher, std::string if_interrupted)
    : launcher_(call_launcher(launcher)), if_interrupted_(std::move(if_interrupted)) {}

void StopRequests::check() const {
  pollfd word{launcher_.get(), POLLIN, 0};
  platform::wait_for_any({&word, 1}, {});
  if (word.revents != 0) throw Error(BOLTCCL_ABORTED, launcher_stops);
  if (platform::interrupted()) throw Error(BOLTCCL_ABORTED, if_interrupted_);
}

void guard_devices(const std::string& launcher) {
  platform::Socket line = call_launcher(launcher);
  Process& self = process();
  const std::lock_guard lock(self.mutex);
  if (std::exchange(self.guards_devices, true)) return;
  // The verbs library is loaded by now, and links must close before its own exit handlers run.
  static_cast<void>(std::atexit(leave_at_exit));
  if (!line) return;
  self.launcher = std::make_shared<platform::Socket>(std::move(line));
  platform::start_thread("boltccl-stop", [&self] {
    obey_launcher(*self.launcher);
    const std::lock_guard closing(self.mutex);
    self.launcher.reset();
  }).detach();
}

void keep_running(std::unique_ptr<RendezvousHost> host) {
  Process& self = process();
  const std::lock_guard lock(self.mutex);
  std::erase_if(self.hosts, [](const auto& earlier) { return earlier->finished(); });
  self.hosts.push_back(std::move(host));
}

}  // namespace boltccl::bootstrap
