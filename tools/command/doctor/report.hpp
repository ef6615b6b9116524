// The diagnosis, for people and for programs.
#pragma once

#include <string>

#include "command/doctor/findings.hpp"
#include "command/doctor/hostfile.hpp"

namespace boltccl::command::doctor {

// Raised when a field of the JSON report changes its meaning or goes.
inline constexpr int report_format = 1;

std::string text_report(const Cluster& cluster, const Findings& findings, bool colour);
std::string json_report(const Cluster& cluster, const Findings& findings);
std::string json_text(const Hostfile& file);

bool has_fault(const Findings& findings);
// The gravest finding that touches the cable, if any does.
const Finding* finding_on(const Cable& cable, const Findings& findings);
const char* name_of(Rdma rdma);

}  // namespace boltccl::command::doctor
