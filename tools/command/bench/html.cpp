#include "command/bench/html.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "command/bench/provenance.hpp"
#include "command/page/chart.hpp"
#include "command/page/mesh.hpp"

namespace boltccl::command {
namespace {

page::Tone tone_of_results(const Report& report) {
  if (!report.rows.front().first().wrong) return page::Tone::plain;
  return report.wrong() == 0 ? page::Tone::good : page::Tone::bad;
}

std::string results_notice(const Report& report) {
  const page::Tone tone = tone_of_results(report);
  if (tone == page::Tone::plain) return page::notice(tone, "Results were not checked", "");
  if (tone == page::Tone::good) return page::notice(tone, "Every checked element was right", "");
  return page::notice(tone, fmt::format("{} elements were wrong", report.wrong()),
                      "Run boltccl ring-test to see whether a link is to blame.");
}

std::size_t cables_between(const Host& host, std::size_t peer) {
  return host.transports[peer] == "thunderbolt" ? host.devices[peer].size() : 0;
}

std::string links_figure(const Report& report) {
  std::vector<std::string> names;
  std::vector<page::Edge> edges;
  for (int rank = 0; rank < std::ssize(report.hosts); ++rank) {
    const Host& host = report.hosts[rank];
    names.push_back(host.name);
    for (int peer = rank + 1; peer < std::ssize(report.hosts); ++peer) {
      const std::string& transport = host.transports[peer];
      if (transport.empty()) continue;
      edges.insert(edges.end(), std::max<std::size_t>(1, cables_between(host, peer)),
                   {rank, peer, tone_of_results(report), transport,
                    fmt::format("ranks {} and {}: {}", rank, peer, transport)});
    }
  }
  return page::figure("Links", page::mesh(names, edges),
                      "Coloured by the checks of the whole run. ring-test judges each link.");
}

std::size_t fewest_cables(const std::vector<Host>& hosts) {
  std::size_t fewest = std::numeric_limits<std::size_t>::max();
  for (const Host& host : hosts) {
    std::size_t cables = 0;
    for (std::size_t peer = 0; peer < hosts.size(); ++peer) cables += cables_between(host, peer);
    fewest = std::min(fewest, cables);
  }
  return fewest;
}

std::string time_charts(const Report& report, const std::optional<Baseline>& baseline) {
  std::vector<page::Curve> curves;
  const auto add = [&](const std::string& name, std::size_t bytes, double microseconds) {
    auto curve = std::ranges::find(curves, name, &page::Curve::name);
    if (curve == curves.end()) curve = curves.insert(curve, {name, {}});
    curve->timings.push_back({static_cast<double>(bytes), microseconds});
  };
  for (const Measurement& each : measurements(report)) {
    add(each.series, each.bytes, each.figures->steady);
    if (!baseline) continue;
    const auto old = baseline->times.find({each.series, each.bytes});
    if (old != baseline->times.end())
      add(each.series + ", earlier", each.bytes, old->second.steady);
  }

  std::string caption = "Size over the steady time. Only Thunderbolt cables have a known limit.";
  if (const std::size_t cables = fewest_cables(report.hosts); cables > 0) {
    // The bus factor is the share of the buffer that must pass through the busiest host's cables.
    const double share =
        report.sweep.operation->bus_factor(static_cast<double>(report.hosts.size()));
    curves.push_back(
        page::wire_limit(curves, cable_latency_us,
                         static_cast<double>(cables) * cable_gigabytes_per_second / share));
    caption = fmt::format(
        "Size over the steady time. The limit is for {} of {} µs and {} GB/s at each host.",
        cables == 1 ? "one cable" : fmt::format("{} cables", cables), cable_latency_us,
        cable_gigabytes_per_second);
  }
  return page::charts(curves, "The steady time of one call.", caption);
}

std::string results_table(const Report& report) {
  std::vector<std::vector<std::string>> rows = {{"Size", "Case", "Steady, µs", "Fresh, µs", "p50",
                                                 "p99", "algbw, GB/s", "busbw, GB/s", "Wrong"}};
  for (const auto& [series, bytes, measured] : measurements(report)) {
    auto& row = rows.emplace_back(std::vector{page::size_text(bytes), series});
    for (const double value :
         {measured->steady, measured->fresh, measured->single.p50, measured->single.p99,
          measured->algorithm_bandwidth, measured->bus_bandwidth}) {
      row.push_back(fmt::format("{:.2f}", value));
    }
    row.push_back(measured->wrong ? std::to_string(*measured->wrong) : "N/A");
  }
  return page::table(rows);
}

}  // namespace

std::string html_text(const Report& report, const std::optional<Baseline>& baseline) {
  std::string html = results_notice(report) +
                     page::side_by_side(links_figure(report) + time_charts(report, baseline));
  if (baseline) {
    html += page::heading(fmt::format("Microseconds a call, compared with {}", baseline->path)) +
            page::paragraph(comparison_summary(*baseline, report)) +
            page::table(comparison_rows(*baseline, report));
  }
  html += page::heading("Results") + results_table(report);
  return report_page(fmt::format("boltccl bench: {} on {} rank{}", report.sweep.operation->name,
                                 report.hosts.size(), report.hosts.size() == 1 ? "" : "s"),
                     report.hosts, report.clock, html);
}

}  // namespace boltccl::command
