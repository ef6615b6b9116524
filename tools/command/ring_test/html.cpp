#include <fmt/format.h>

#include <algorithm>

#include "command/bench/provenance.hpp"
#include "command/page/chart.hpp"
#include "command/page/mesh.hpp"
#include "command/ring_test/report.hpp"

namespace boltccl::command::ring_test {
namespace {

page::Tone tone_of(Health health) {
  switch (health) {
    case Health::untested: return page::Tone::plain;
    case Health::sound: return page::Tone::good;
    case Health::slow: return page::Tone::warning;
    default: return page::Tone::bad;
  }
}

std::string health_figure(const Survey& survey) {
  std::vector<std::string> names(survey.hosts.size());
  for (int rank = 0; rank < std::ssize(names); ++rank) names[rank] = survey.host_name(rank);
  std::vector<page::Edge> edges;
  for (const Link& link : survey.links) {
    const double rate = std::min(link.from[0].best_rate, link.from[1].best_rate);
    std::string label(name_of(link.health));
    if (link.health == Health::sound) label = fmt::format("{:.1f}", rate);
    if (link.health == Health::slow) label += fmt::format(" {:.1f}", rate);
    edges.push_back({link.ends[0].rank, link.ends[1].rank, tone_of(link.health), label,
                     fmt::format("{} to {}: {}", survey.end_name(link.ends[0]),
                                 survey.end_name(link.ends[1]), name_of(link.health))});
  }
  return page::figure("Health", page::mesh(names, edges), "GB/s in the slower direction.");
}

std::string link_charts(const Survey& survey) {
  std::vector<page::Curve> curves;
  for (const Link& link : survey.links) {
    page::Curve curve = {
        fmt::format("{} {}s", name_of(link.health), survey.noun()), {}, tone_of(link.health)};
    for (std::size_t point = 0; point < link.curve_us.size() && link.curve_us[point] > 0; ++point) {
      curve.timings.push_back(
          {static_cast<double>(BOLTCCL_PROBE_CURVE_BYTES(point)), link.curve_us[point]});
    }
    curves.push_back(curve);
  }
  std::string caption = "Size over that time.";
  if (survey.has_cables()) {
    curves.push_back(page::wire_limit(curves, cable_latency_us, cable_gigabytes_per_second));
    caption += fmt::format(" The limit is {} µs and {} GB/s.", cable_latency_us,
                           cable_gigabytes_per_second);
  }
  return page::charts(curves, fmt::format("Half a round trip, on each {} alone.", survey.noun()),
                      caption);
}

std::string directions_table(const Survey& survey) {
  std::vector<std::vector<std::string>> rows = {
      {"From", "To", "Health", "Latency, µs", "GB/s", "GB/s, all busy", "Errors"}};
  for (const Link& link : survey.links) {
    for (const int side : {0, 1}) {
      const Direction& direction = link.from[side];
      const bool only_back = link.is_faulty() && !direction.at_fault;
      rows.push_back(
          {survey.end_name(link.ends[side]), survey.end_name(link.ends[1 - side]),
           fmt::format("{}{}", name_of(link.health), only_back ? " (fault is the other way)" : ""),
           figure_text(link.latency_us), figure_text(direction.best_rate),
           figure_text(direction.loaded_rate), std::to_string(direction.errors)});
    }
  }
  return page::table(rows);
}

}  // namespace

std::string report_html(const Survey& survey) {
  std::string html =
      page::notice(survey.is_sound() ? page::Tone::good : page::Tone::bad, verdict(survey), "");
  html += page::side_by_side(health_figure(survey) + link_charts(survey));
  for (const Finding& finding : findings(survey)) {
    html += page::notice(finding.is_mild ? page::Tone::warning : page::Tone::bad,
                         fmt::format("{} · {}", finding.kind, finding.what), finding.fix);
  }
  html += page::heading("Each direction") + directions_table(survey);
  for (const std::string& remark : remarks(survey)) html += page::paragraph(remark);
  return report_page(
      fmt::format("boltccl ring-test: {} ranks over {}", survey.hosts.size(), survey.transport),
      survey.hosts, survey.clock, html);
}

}  // namespace boltccl::command::ring_test
