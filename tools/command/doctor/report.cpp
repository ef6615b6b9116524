#include "command/doctor/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "command/doctor/addressing.hpp"
#include "command/doctor/shape.hpp"

namespace boltccl::command::doctor {
namespace {

constexpr std::size_t page_width = 100;

// `text` after `lead`, folded under itself.
std::string paragraph(const std::string& lead, const std::string& text) {
  std::string result = lead;
  std::size_t column = lead.size();
  bool in_command = false;  // which is never folded, so that it can be copied
  std::string phrase;
  for (const std::string& word : words_of(text)) {
    phrase += ' ' + word;
    if (std::ranges::count(word, '`') % 2 == 1) in_command = !in_command;
    if (in_command || word == "port") continue;
    if (column > lead.size() && column + phrase.size() > page_width) {
      result += '\n' + std::string(lead.size(), ' ');
      column = lead.size();
    }
    column += phrase.size();
    result += std::exchange(phrase, "");
  }
  return result + phrase + '\n';
}

std::string painted(const std::string& text, const Finding* finding, bool colour) {
  constexpr std::array codes = {31, 33, 39};  // by severity: red, yellow, plain
  if (!colour) return text;
  const int code = finding ? codes.at(static_cast<std::size_t>(finding->severity)) : 32;
  return fmt::format("\033[{}m{}\033[0m", code, text);
}

std::string networks_of(const Host& host) {
  Words networks;
  for (const auto& [name, facts] : *host.interfaces) {
    for (const Network& network : facts.addresses) {
      if (facts.up && !network.is_loopback()) networks.push_back(name + ' ' + network.text());
    }
  }
  return "networks: " + (networks.empty() ? "none" : joined(networks, ", "));
}

std::string summary_of(const Cluster& cluster, const Host& host) {
  if (!host.unreachable.empty()) return "unreachable";
  Words facts;
  if (!host.model.empty()) facts.push_back(host.model);
  if (!host.version.empty()) facts.push_back("macOS " + host.version);
  facts.push_back(host.is_mac() ? fmt::format("RDMA {}", name_of(host.rdma())) : host.system);
  if (const auto address = control_address(cluster, host))
    facts.push_back(dotted(address->address));
  Words parts{joined(facts, ", ")};
  if (!host.is_mac() && host.interfaces) parts.push_back(networks_of(host));
  Words free;
  for (const Port& port : host.ports.value_or(std::vector<Port>())) {
    if (!port.connected) free.push_back(std::to_string(port.number));
    if (port.accessories.empty()) continue;
    parts.push_back(fmt::format("{} on port {}", listing(port.accessories), port.number));
  }
  if (host.ports) parts.push_back("free ports: " + (free.empty() ? "none" : joined(free, " ")));
  if (host.ports || !host.devices) return joined(parts, "; ");
  Words devices;
  for (const auto& [name, device] : *host.devices) {
    const char* state = device.active.value_or(false) ? " (active)" : " (down)";
    devices.push_back(name + (device.active ? state : ""));
  }
  parts.push_back("RDMA devices: " + (devices.empty() ? "none" : joined(devices, ", ")));
  return joined(parts, "; ");
}

// Each host is an upright line, and each cable a rung with its port numbers at the ends.
std::string rung(const Cable& cable, int hosts, std::size_t pitch, const char* stroke) {
  const std::size_t left = cable.ends.front().host->index * pitch;
  const std::size_t right =
      cable.joins_two_hosts() ? cable.ends.back().host->index * pitch : left + 4;
  Words cells(hosts * pitch, " ");
  for (std::size_t at = 0; at < cells.size(); ++at) {
    const bool within = left < at && at < right;
    if (within) cells[at] = stroke;
    if (at % pitch == 0) cells[at] = within ? "┼" : "│";
  }
  const auto label = [&](std::size_t at, const std::string& text) {
    for (const char letter : text.substr(0, 2)) cells[at++] = letter;
  };
  label(left, std::to_string(cable.ends.front().port->number));
  label(right, cable.ends.size() == 2 ? std::to_string(cable.ends[1].port->number) : "?");
  return joined(cells, "");
}

std::string drawing(const Cluster& cluster, const Findings& findings, bool colour) {
  constexpr std::size_t longest_label = 16;
  std::size_t pitch = 8;
  for (const Host& host : cluster.hosts()) {
    pitch = std::max(pitch, std::min(host.name.size(), longest_label) + 2);
  }
  std::string names;
  for (const Host& host : cluster.hosts()) {
    names += fmt::format("{:<{}.{}}", host.name, pitch, longest_label);
  }
  std::string text = fmt::format("\nCables, by port number\n  {}\n", trimmed(names));
  for (const Cable& cable : cluster.cables()) {
    const Finding* finding = finding_on(cable, findings);
    const bool faulty = finding != nullptr && finding->severity == Severity::fault;
    Words devices;
    for (const End& end : cable.ends) {
      if (!end.port->interface.empty()) devices.push_back(end.port->device());
    }
    const std::string line =
        fmt::format("{}{:>3} Gb/s  {}{}", rung(cable, cluster.size(), pitch, faulty ? "╌" : "─"),
                    cable.gbps() > 0 ? std::to_string(cable.gbps()) : "?",
                    devices.size() == cable.ends.size() ? joined(devices, " - ") + "  " : "",
                    finding ? finding->code : "ok");
    text += fmt::format("  {}\n", painted(line, finding, colour));
  }
  return text;
}

std::string counted(std::size_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string shape_section(const Cluster& cluster) {
  if (cluster.size() == 1) return "";
  const auto cables = std::ranges::count_if(cluster.cables(), [](const Cable& cable) {
    return cable.is_agreed() && cable.joins_two_hosts();
  });
  std::string text = fmt::format("\nShape: {} ({}, {})\n", shape_of(cluster),
                                 counted(cluster.size(), "host"), counted(cables, "cable"));
  const std::vector<MissingCable> missing = missing_cables(cluster);
  if (!missing.empty()) text += "To complete the mesh:\n";
  for (const MissingCable& cable : missing) text += paragraph(" ", cable.advice());
  return text;
}

std::string gaps_section(const Cluster& cluster) {
  std::map<std::string, Words> hosts_by_gap;
  for (const Host& host : cluster.hosts()) {
    for (const Gap& gap : host.gaps) {
      hosts_by_gap[fmt::format("{} ({}: {})", gap.unknown, gap.file, gap.cause)].push_back(
          host.name);
    }
  }
  std::string text = hosts_by_gap.empty() ? "" : "\nUnknown\n";
  for (const auto& [gap, hosts] : hosts_by_gap) {
    const bool all = hosts.size() > 1 && hosts.size() == cluster.hosts().size();
    text += paragraph("  -", fmt::format("On {}: {}", all ? "every host" : listing(hosts), gap));
  }
  return text;
}

std::string verdict_of(const Cluster& cluster, const Findings& findings) {
  const auto faults = std::ranges::count(findings, Severity::fault, &Finding::severity);
  const auto warnings = std::ranges::count(findings, Severity::warning, &Finding::severity);
  const bool partial =
      std::ranges::any_of(cluster.hosts(), [](const Host& host) { return !host.gaps.empty(); });
  std::string text = partial ? "No fault in what is known" : "No fault found";
  if (faults > 0) text = counted(faults, "fault");
  return fmt::format("\n{}{}.\n", text, warnings > 0 ? "; " + counted(warnings, "warning") : "");
}

}  // namespace

bool has_fault(const Findings& findings) {
  return std::ranges::count(findings, Severity::fault, &Finding::severity) > 0;
}

const Finding* finding_on(const Cable& cable, const Findings& findings) {
  for (const Finding& finding : findings) {
    if (std::ranges::count(finding.cables, &cable) > 0) return &finding;
  }
  return nullptr;
}

const char* name_of(Rdma rdma) {
  switch (rdma) {
    case Rdma::unknown: return "unknown";
    case Rdma::on: return "on";
    case Rdma::off: return "off";
    default: return "unavailable";
  }
}

std::string text_report(const Cluster& cluster, const Findings& findings, bool colour) {
  std::size_t width = 0;
  for (const Host& host : cluster.hosts()) width = std::max(width, host.name.size());
  std::string text = "Hosts\n";
  for (const Host& host : cluster.hosts()) {
    text += paragraph(fmt::format("  {:<{}} ", host.name, width), summary_of(cluster, host));
  }
  if (!cluster.cables().empty()) text += drawing(cluster, findings, colour);
  text += shape_section(cluster);
  for (const Finding& finding : findings) {
    const std::string lead = fmt::format("{:<8}", fmt::format("{}:", name_of(finding.severity)));
    text += '\n' + painted(paragraph(lead, finding.message), &finding, colour);
    text += paragraph(finding.severity == Severity::note ? "  hint: " : "  fix:  ", finding.fix);
  }
  return text + gaps_section(cluster) + verdict_of(cluster, findings);
}

}  // namespace boltccl::command::doctor
