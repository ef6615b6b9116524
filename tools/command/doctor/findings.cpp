#include "command/doctor/findings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "command/doctor/shape.hpp"

namespace boltccl::command::doctor {
namespace {

// Hosts with no cable at all have a finding of their own, and unread ones may join anything.
void examine_islands(const Cluster& cluster, Findings& findings) {
  const std::vector<int> islands = cluster.islands(&Cable::joins_two_hosts);
  std::map<int, Words> groups;
  std::vector<End> places;
  for (const Host& host : cluster.hosts()) {
    if (!host.ports && host.is_mac()) return;
    if (std::ranges::count(islands, islands[host.index]) == 1) continue;
    groups[islands[host.index]].push_back(host.name);
    places.push_back({&host});
  }
  if (groups.size() < 2) return;
  Words names;
  for (const auto& [first, group] : groups) names.push_back('(' + joined(group, ", ") + ')');
  std::string fix = "add a cable between the groups";
  for (const MissingCable& cable : missing_cables(cluster)) {
    const bool bridges = islands[cable.a.host->index] != islands[cable.b.host->index];
    if (!bridges || !cable.a.port || !cable.b.port) continue;
    fix = cable.advice();
    break;
  }
  findings.push_back(
      {Severity::fault, "split", "no cable joins the groups " + listing(names), fix, places});
}

void examine_builds(const Cluster& cluster, Findings& findings) {
  std::map<std::string, Words> hosts_by_build;
  for (const Host& host : cluster.hosts()) {
    if (host.version.empty()) continue;
    hosts_by_build[trimmed(host.version + ' ' + host.build)].push_back(host.name);
  }
  if (hosts_by_build.size() < 2) return;
  Words builds;
  for (const auto& [build, hosts] : hosts_by_build) {
    builds.push_back(fmt::format("{} on {}", build, listing(hosts)));
  }
  findings.push_back({Severity::note,
                      "mixed-macos",
                      "the Macs run different builds of macOS: " + joined(builds, "; "),
                      "mixed builds are reported to work, but match them if links misbehave",
                      {}});
}

}  // namespace

const char* name_of(Severity severity) {
  constexpr std::array names = {"fault", "warning", "note"};
  return names.at(static_cast<std::size_t>(severity));
}

void sort_by_severity(Findings& findings) {
  Findings sorted;
  for (const Severity severity : {Severity::fault, Severity::warning, Severity::note}) {
    for (const Finding& finding : findings) {
      if (finding.severity == severity) sorted.push_back(finding);
    }
  }
  findings = std::move(sorted);
}

Findings examine(const Cluster& cluster) {
  Findings findings;
  for (const Host& host : cluster.hosts()) examine_host(cluster, host, findings);
  for (const Cable& cable : cluster.cables()) examine_cable(cluster, cable, findings);
  examine_islands(cluster, findings);
  examine_builds(cluster, findings);
  sort_by_severity(findings);
  return findings;
}

}  // namespace boltccl::command::doctor
