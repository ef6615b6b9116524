#pragma once

#include <boltccl/boltccl.hpp>

#include <string>
#include <vector>

#include "command/timing/method.hpp"

namespace boltccl::command {

// One Thunderbolt 5 cable, by published measurements on Macs.
inline constexpr double cable_latency_us = 6;
inline constexpr double cable_gigabytes_per_second = 9.2;

// Where a rank runs, and how it reaches the others.
struct Host {
  std::string name;
  std::string system;
  std::string processor;
  int cores = 0;                                       // that the rank may use
  std::vector<std::string> transports = {};            // to each rank; empty for itself
  std::vector<std::vector<std::string>> devices = {};  // that the cabling has facing each rank
};

// Called before joining, while the process still has one thread.
Host inspect_this_host();

// Collective. Every rank's text, end to end.
std::string gather_text(const Communicator& comm, const std::string& mine);

// Collective. Adds the name that the library uses and the links, and returns every rank's entry.
std::vector<Host> gather_hosts(const Communicator& comm, Host mine);

// How to read simulated figures; empty for real ones.
std::string simulation_note(const timing::Clock& clock);

}  // namespace boltccl::command
