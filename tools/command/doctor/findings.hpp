// What is wrong, where, and what to do about it.
#pragma once

#include <string>
#include <vector>

#include "command/doctor/cluster.hpp"

namespace boltccl::command::doctor {

// Only a fault changes the exit status.
enum class Severity : std::uint8_t { fault, warning, note };
const char* name_of(Severity severity);

struct Finding {
  Severity severity = Severity::fault;
  std::string code;  // stable, for scripts
  std::string message;
  std::string fix;
  std::vector<End> places;  // a port is null where the whole host is meant
  std::vector<const Cable*> cables = {};
};
using Findings = std::vector<Finding>;

inline Finding about(const Cable& cable, Severity severity, std::string code, std::string message,
                     std::string fix) {
  return {severity, std::move(code), std::move(message), std::move(fix), cable.ends, {&cable}};
}

// The gravest first.
Findings examine(const Cluster& cluster);
void sort_by_severity(Findings& findings);

// The parts of examine().
void examine_host(const Cluster& cluster, const Host& host, Findings& findings);
void examine_cable(const Cluster& cluster, const Cable& cable, Findings& findings);

// For a host that tells nothing of RDMA itself: whether the Macs that see it miss its service.
bool seems_to_have_rdma_off(const Cluster& cluster, const Host& host);

inline constexpr const char* enable_rdma =
    "start it in Recovery, run `rdma_ctl enable` in Terminal there, and restart; this cannot be "
    "done remotely";

}  // namespace boltccl::command::doctor
