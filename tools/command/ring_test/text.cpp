#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <sstream>

#include "command/ring_test/report.hpp"

namespace boltccl::command::ring_test {
namespace {

using Cells = std::vector<std::string>;

std::string capitals(std::string_view word) {
  std::string text(word);
  for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
  return text;
}

// Indented, and folded at spaces.
std::string folded(const std::string& text) {
  constexpr std::size_t width = 100;
  std::string lines;
  std::size_t column = width;
  std::istringstream words(text);
  for (std::string word; words >> word; column += 1 + word.size()) {
    if (column + 1 + word.size() > width) {
      lines += "\n   ";
      column = 3;
    }
    lines += ' ' + word;
  }
  return lines;
}

std::string cell_of(const Link& link, int sender) {
  const Direction& direction = link.from[sender];
  if (link.health == Health::untested) return "untested";
  return fmt::format("{} / {} / {}{}{}", figure_text(link.latency_us),
                     figure_text(direction.best_rate), direction.errors,
                     direction.at_fault ? " " : "",
                     direction.at_fault ? capitals(name_of(link.health)) : "");
}

// A host has a line for each of its cables to one peer.
std::vector<Cells> matrix_lines(const Survey& survey, int rank) {
  Cells blank(survey.hosts.size() + 1, ".");
  blank[0] = "";
  std::vector<Cells> lines = {blank};
  std::vector<std::size_t> used(survey.hosts.size());
  for (const Link& link : survey.links) {
    for (const int side : {0, 1}) {
      if (link.ends[side].rank != rank) continue;
      const int peer = link.ends[1 - side].rank;
      if (used[peer] == lines.size()) lines.push_back(blank);
      lines[used[peer]++][peer + 1] = cell_of(link, side);
    }
  }
  lines[0][0] = fmt::format("{} {}", rank, survey.hosts[rank].name);
  return lines;
}

std::string matrix(const Survey& survey) {
  std::vector<Cells> lines = {{"from \\ to"}};
  for (int rank = 0; rank < std::ssize(survey.hosts); ++rank) {
    const std::vector<Cells> more = matrix_lines(survey, rank);
    lines[0].push_back(more[0][0]);
    lines.insert(lines.end(), more.begin(), more.end());
  }
  std::vector<std::size_t> widths(lines[0].size());
  for (const Cells& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
  }
  std::string text;
  for (const Cells& line : lines) {
    for (std::size_t i = 0; i + 1 < line.size(); ++i)
      text += fmt::format("{:{}}   ", line[i], widths[i]);
    text += line.back() + '\n';
  }
  return text;
}

}  // namespace

std::string report_text(const Survey& survey) {
  std::string text =
      fmt::format("boltccl ring-test: {} ranks over {}\n", survey.hosts.size(), survey.transport);
  if (survey.clock.simulated()) text += simulation_note(survey.clock) + '\n';
  text += '\n';
  for (const Stage& stage : survey.stages) {
    text += fmt::format("{:24} {:3} {}{} {:6.1f} s\n", stage.name, stage.links, survey.noun(),
                        stage.links == 1 ? ' ' : 's', stage.seconds);
  }
  text += "\nLatency in us / rate in GB/s / errors\n" + matrix(survey) + '\n';
  for (const Finding& finding : findings(survey)) {
    text += fmt::format("{} {}{}{}\n\n", capitals(finding.kind), finding.what,
                        folded("Fix: " + finding.fix), folded(finding.evidence));
  }
  for (const std::string& remark : remarks(survey)) text += remark + '\n';
  return text + verdict(survey) + '\n';
}

}  // namespace boltccl::command::ring_test
