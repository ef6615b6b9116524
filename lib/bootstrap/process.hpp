// The library's only global state: what all communicators of a process share.
#pragma once

#include <memory>

#include "bootstrap/rendezvous.hpp"
#include "engine/node.hpp"

namespace boltccl::bootstrap {

inline constexpr const char* launcher_stops = "the launcher is stopping the job";

// The process's node, for the length of one start-up. A node lives while it has a communicator, or
// until the process exits. Start-ups that overlap get a node each: they cannot wait for each other
// without risk of deadlock, and they may be ranks of one job that run as threads.
class NodeClaim {
 public:
  NodeClaim();
  NodeClaim(const NodeClaim&) = delete;
  NodeClaim& operator=(const NodeClaim&) = delete;
  ~NodeClaim();

  [[nodiscard]] const std::shared_ptr<engine::Node>& node() const { return node_; }
  // After an abort: a node that serves nothing else closes without long waits for its peers.
  void hurry() const;

 private:
  std::shared_ptr<engine::Node> node_;
};

// What asks a start-up, a shrink or a probe to end from outside: the launcher at that local socket,
// if any, and the program's interrupt check. The launcher holds back its signals while this lives.
class StopRequests {
 public:
  StopRequests(const std::string& launcher, std::string if_interrupted);

  // Throws Error(BOLTCCL_ABORTED) if either has asked.
  void check() const;

 private:
  platform::Socket launcher_;
  std::string if_interrupted_;
};

// For a process that has opened an RDMA device, which is safe to leave only once its links have
// closed: closes them early at exit, and when the launcher at that local socket, if any, says so.
void guard_devices(const std::string& launcher);

// Keeps a unique id's host until it has served, or the process exits.
void keep_running(std::unique_ptr<RendezvousHost> host);

}  // namespace boltccl::bootstrap
