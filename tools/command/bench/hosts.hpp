#pragma once

#include <boltccl/boltccl.hpp>

#include <string>
#include <vector>

namespace boltccl::command {

// Where a rank runs, and how it reaches the others.
struct Host {
  std::string name;
  std::string system;
  std::string processor;
  int cores = 0;                             // that the rank may use
  std::vector<std::string> transports = {};  // to each rank; empty for itself
};

// Called before joining, while the process still has one thread.
Host inspect_this_host();

// Collective. Adds the transports, and returns every rank's entry.
std::vector<Host> gather_hosts(const Communicator& comm, const Host& mine);

}  // namespace boltccl::command
