#pragma once

#include <string>

#include "command/doctor/report.hpp"
#include "invocation.hpp"
#include "lab.hpp"

namespace boltccl::test {

struct Diagnosis {
  explicit Diagnosis(const doctor::Capture& capture)
      : cluster(capture), findings(doctor::examine(cluster)) {}
  explicit Diagnosis(const Lab& lab) : Diagnosis(lab.capture()) {}

  [[nodiscard]] Words codes(doctor::Severity severity = doctor::Severity::fault) const {
    Words found;
    for (const doctor::Finding& finding : findings) {
      if (finding.severity == severity) found.push_back(finding.code);
    }
    return found;
  }
  // The gravest finding, and its fix.
  [[nodiscard]] std::string first() const {
    return findings.at(0).message + "; " + findings.at(0).fix;
  }
  [[nodiscard]] std::string text() const { return doctor::text_report(cluster, findings, false); }
  [[nodiscard]] std::string json() const { return doctor::json_report(cluster, findings); }

  doctor::Cluster cluster;
  doctor::Findings findings;
};

}  // namespace boltccl::test
