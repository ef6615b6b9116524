#include "bootstrap/process.hpp"

#include <pthread.h>

#include <cstdlib>
#include <mutex>

#include "shm/transport.hpp"

namespace boltccl::bootstrap {
namespace {

constexpr Seconds exit_patience{2};

struct Process {
  struct Entry {
    std::weak_ptr<engine::Node> node;
    engine::Node* claimed = nullptr;
    std::thread::id last_claimant;
  };

  std::mutex mutex;
  std::vector<Entry> nodes;
  std::vector<std::unique_ptr<RendezvousHost>> hosts;
  std::vector<std::shared_ptr<engine::Node>> forking;
  Process* parent = nullptr;  // after a fork, so that leak checkers can still reach it
};

void leave_at_exit();
void prepare_fork();
template <bool in_child>
void finish_fork();

// Never destroyed, since a static communicator may outlast it.
Process*& current_process() {
  static Process* current = [] {
    static_cast<void>(std::atexit(leave_at_exit));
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
    current_process() = new Process;
    process().parent = &self;
  } else {
    const auto nodes = std::exchange(self.forking, {});
    self.mutex.unlock();
  }
}

void leave_at_exit() {
  Process& self = process();
  const std::lock_guard lock(self.mutex);
  self.hosts.clear();
  for (const Process::Entry& entry : self.nodes) {
    if (const auto node = entry.node.lock()) node->shut_down(exit_patience);
  }
}

}  // namespace

NodeClaim::NodeClaim() {
  Process& self = process();
  const std::lock_guard lock(self.mutex);
  std::erase_if(self.nodes, [](const Process::Entry& entry) { return entry.node.expired(); });
  std::ranges::partition(self.nodes, [](const Process::Entry& entry) {
    return entry.last_claimant == std::this_thread::get_id();
  });
  auto entry = std::ranges::find_if(self.nodes, [&](const Process::Entry& candidate) {
    return candidate.claimed == nullptr && (node_ = candidate.node.lock());
  });
  if (!node_) {
    node_ = std::make_shared<engine::Node>(shm::make_loopback());
    entry = self.nodes.emplace(self.nodes.end());
  }
  *entry = {node_, node_.get(), std::this_thread::get_id()};
}

NodeClaim::~NodeClaim() {
  Process& self = process();
  const std::lock_guard lock(self.mutex);
  for (Process::Entry& entry : self.nodes) {
    if (entry.claimed == node_.get()) entry.claimed = nullptr;
  }
}

void keep_running(std::unique_ptr<RendezvousHost> host) {
  Process& self = process();
  const std::lock_guard lock(self.mutex);
  std::erase_if(self.hosts, [](const auto& earlier) { return earlier->finished(); });
  self.hosts.push_back(std::move(host));
}

}  // namespace boltccl::bootstrap
