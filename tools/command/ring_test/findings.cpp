#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "command/ring_test/judge.hpp"
#include "command/ring_test/report.hpp"

namespace boltccl::command::ring_test {
namespace {

std::string link_name(const Survey& survey, const Link& link) {
  return fmt::format("{} to {}", survey.end_name(link.ends[0]), survey.end_name(link.ends[1]));
}

std::string faulty_way(const Survey& survey, const Link& link) {
  if (link.from[0].at_fault && link.from[1].at_fault) return "both ways";
  const int sender = link.from[0].at_fault ? 0 : 1;
  return fmt::format("from {} to {}", survey.host_name(link.ends[sender].rank),
                     survey.host_name(link.ends[1 - sender].rank));
}

std::string crossing(const Survey& survey, const Link& link) {
  std::vector<std::string> found;
  for (const int side : {0, 1}) {
    if (!link.leads_to[side]) continue;
    found.push_back(fmt::format("{} leads to {}", survey.end_name(link.ends[side]),
                                survey.end_name(*link.leads_to[side])));
  }
  return fmt::format("{}", fmt::join(found, ", and "));
}

Finding finding_on(const Survey& survey, const Link& link) {
  const std::string way = faulty_way(survey, link);
  Finding finding = {name_of(link.health), "it carries nothing",
                     "Reseat both plugs, then try another cable. If a port is down or has no "
                     "address, boltccl doctor says why."};
  if (link.health == Health::slow) {
    const double rate = link.from[link.from[0].at_fault ? 0 : 1].best_rate;
    finding.what = fmt::format("it carries only {:.2f} GB/s {}", rate, way);
    finding.fix =
        "Use a Thunderbolt 5 (80 Gb/s) cable with no dock in between, and reseat both plugs.";
    finding.is_mild = true;
  } else if (link.health == Health::corrupting) {
    finding.what = fmt::format("it damages messages {}", way);
    finding.fix = "Replace the cable. If the fault stays, use another port.";
  } else if (link.health == Health::one_way) {
    finding.what = fmt::format("nothing gets {}", way);
    finding.fix =
        "Replug both ends, then try another cable. If the fault stays, restart both hosts.";
  } else if (link.health == Health::crossed) {
    finding.what = crossing(survey, link);
    finding.fix = "Swap the plugs back, or write the hostfile again with boltccl doctor --output.";
  } else if (link.unreachable) {
    finding.what = "both ports are up, but they do not reach each other";
    finding.fix =
        "Run boltccl doctor, to see whether the plugs are crossed or the addresses wrong. If "
        "neither, replug the cable.";
  }
  if (!survey.has_cables())
    finding.fix = "Check the network's cables, switch and interfaces between the two.";
  finding.what = fmt::format("{}: {}", link_name(survey, link), finding.what);
  finding.evidence =
      fmt::format("Seen in: {}{}{}", link.failed_in, link.error.empty() ? "" : "; ", link.error);
  return finding;
}

// For the links that never reached a sound rate, though the wire was not seen to be the cause.
std::optional<std::string> doubt_about_rates(const Survey& survey) {
  std::vector<std::string> names;
  double lowest = 0;
  for (const Link& link : survey.links) {
    const double rate = std::min(link.from[0].best_rate, link.from[1].best_rate);
    if (link.health != Health::sound || rate >= least_sound_rate(survey, link)) continue;
    lowest = names.empty() ? rate : std::min(lowest, rate);
    names.push_back(link_name(survey, link));
  }
  if (names.empty()) return std::nullopt;
  const bool is_all = names.size() > 1 && names.size() == survey.links.size();
  return fmt::format(
      "The speed is unproven on {}: as little as {:.2f} GB/s, which a busy processor could "
      "explain. "
      "Test again {}.",
      is_all ? fmt::format("every {}", survey.noun()) : fmt::format("{}", fmt::join(names, ", ")),
      lowest, survey.clock.simulated() ? "with a greater --slow-down" : "on idle hosts");
}

}  // namespace

std::vector<Finding> findings(const Survey& survey) {
  std::vector<Finding> all;
  all.reserve(survey.bridge_loops.size() + survey.links.size());
  for (const BridgeLoop& loop : survey.bridge_loops)
    all.push_back({"bridge-loop", loop.what, loop.fix});
  for (const Link& link : survey.links) {
    if (link.is_faulty()) all.push_back(finding_on(survey, link));
  }
  for (const int rank : survey.lost_ranks) {
    all.push_back(
        {"lost",
         fmt::format("{}: its process died or fell silent, so its {}s were tested no further",
                     survey.host_name(rank), survey.noun()),
         "A loose cable can crash a process. Reseat that host's cables, and test again."});
  }
  for (const int rank : survey.ranks_without_links()) {
    all.push_back({"uncabled",
                   fmt::format("{}: the hostfile gives it no cable", survey.host_name(rank)),
                   "Plug one in, and write the hostfile again with boltccl doctor --output."});
  }
  if (!survey.cut_short.empty()) {
    all.push_back({"unfinished", fmt::format("the test ended early: {}", survey.cut_short),
                   "Test again.", "", true});
  }
  return all;
}

std::vector<std::string> remarks(const Survey& survey) {
  std::vector<std::string> all;
  if (const auto doubt = doubt_about_rates(survey)) all.push_back(*doubt);
  std::map<std::uint64_t, std::vector<std::string>, std::greater<>> by_slot;
  for (const Link& link : survey.links) {
    if (!link.carries_data() || !link.opened) continue;
    by_slot[(*link.opened)[0].bulk_slot_bytes].push_back(link_name(survey, link));
    if (link.rebuilds == 0) continue;
    all.push_back(fmt::format("{} passed its warm-up only when rebuilt (rebuilds: {}).",
                              link_name(survey, link), link.rebuilds));
  }
  for (const auto& [bytes, names] : by_slot) {
    all.push_back(fmt::format(
        "{} on {}.",
        bytes == 0 ? "Only one-frame slots work"
                   : fmt::format("Bulk slots of {} KiB work", bytes >> 10),
        by_slot.size() == 1 ? "every working cable" : fmt::format("{}", fmt::join(names, ", "))));
  }
  return all;
}

std::string verdict(const Survey& survey) {
  const auto sound = std::ranges::count(survey.links, Health::sound, &Link::health);
  return fmt::format("{}: {} of {} {}{} sound, with {:.2f} GB checked.",
                     survey.is_sound() ? "PASS" : "FAIL", sound, survey.links.size(), survey.noun(),
                     survey.links.size() == 1 ? "" : "s",
                     static_cast<double>(survey.bytes_checked()) / 1e9);
}

std::string figure_text(double value) { return value > 0 ? fmt::format("{:.2f}", value) : "-"; }

}  // namespace boltccl::command::ring_test
