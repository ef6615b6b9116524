#include "command/bench/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <sstream>

namespace boltccl::command {
namespace {

using Cells = std::vector<std::string>;

constexpr int placement_width = 30;  // the four columns of a placement
constexpr int fresh_width = 24;

// As many decimals, up to two, as fit in `width`.
std::string decimal(double value, std::size_t width) {
  std::string text;
  for (int decimals = 2; decimals >= 0; --decimals) {
    text = fmt::format("{:.{}f}", value, decimals);
    if (text.size() <= width) break;
  }
  return text;
}

std::string time_cell(double us) { return decimal(us, 7); }

std::vector<int> column_widths(const Sweep& sweep) {
  int type = 4;
  int op = 5;
  for (const Case& each : sweep.cases) {
    type = std::max(type, static_cast<int>(std::strlen(boltccl_type_name(each.type))));
    if (each.op) op = std::max(op, static_cast<int>(std::strlen(boltccl_op_name(*each.op))));
  }
  const int digits = std::max(10, static_cast<int>(std::to_string(sweep.largest_bytes()).size()));
  return {digits, digits, type, op, 4, 8, 6, 6, 6, 8, 6, 6, 6, 7, 7, 7};
}

std::string line(char first, const std::vector<int>& widths, const Cells& cells) {
  std::string text;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    text += fmt::format("{}{:>{}}", i == 0 ? first : ' ', cells[i], widths[i]);
  }
  return text + '\n';
}

std::string rank_lines(const std::vector<Host>& hosts) {
  std::string text;
  for (std::size_t rank = 0; rank < hosts.size(); ++rank) {
    const Host& host = hosts[rank];
    text += fmt::format("# Rank {} on {}: {}, {} core{}", rank, host.name,
                        host.processor.empty() ? host.system : host.processor, host.cores,
                        host.cores == 1 ? "" : "s");
    std::map<std::string, std::vector<std::size_t>> peers;
    for (std::size_t peer = 0; peer < hosts.size(); ++peer) {
      if (peer != rank) peers[host.transports[peer]].push_back(peer);
    }
    for (const auto& [transport, ranks] : peers) {
      text += fmt::format("; {} to {}", transport, fmt::join(ranks, ", "));
    }
    text += '\n';
  }
  return text;
}

std::string commented(const std::string& lines) {
  std::string text = "#\n";
  std::istringstream stream(lines);
  for (std::string each; std::getline(stream, each);) text += fmt::format("# {}\n", each);
  return text;
}

void add_placement(Cells& cells, const std::optional<Figures>& figures) {
  if (!figures) {
    cells.insert(cells.end(), 4, "N/A");
    return;
  }
  cells.insert(cells.end(), {time_cell(figures->steady), decimal(figures->algorithm_bandwidth, 6),
                             decimal(figures->bus_bandwidth, 6),
                             figures->wrong ? std::to_string(*figures->wrong) : "N/A"});
}

std::string token_table(const Report& report) {
  const std::vector<int> widths = {14, 8, 7, 10, 6, 9, 10};
  std::string text = fmt::format("#\n# Communication for each token, from fresh{} times\n",
                                 report.clock.simulated() ? ", simulated" : "");
  text += line('#', widths, {"model", "phase", "tokens", "size", "calls", "a call", "a token"});
  text += line('#', widths, {"", "", "a pass", "(B)", "a pass", "(us)", "(us)"});
  for (const TokenCost& cost : report.token_costs()) {
    text += line('#', widths,
                 {std::string(cost.model.name), std::string(cost.phase.name),
                  std::to_string(cost.phase.tokens), std::to_string(cost.bytes),
                  std::to_string(cost.model.calls_per_pass()), time_cell(cost.call_us),
                  time_cell(cost.token_us)});
  }
  return text;
}

}  // namespace

std::string table_head(const Report& report) {
  const Sweep& sweep = report.sweep;
  const bool root_moves = sweep.operation->has_root() && !report.options.root;
  std::string text =
      fmt::format("# boltccl {}: {} on {} rank{}{}\n", boltccl_version(), sweep.operation->name,
                  report.hosts.size(), report.hosts.size() == 1 ? "" : "s",
                  root_moves ? ", with the root moving on at each call" : "");
  if (report.clock.simulated()) text += fmt::format("# {}\n", simulation_note(report.clock));
  if (sweep.compression != BOLTCCL_COMPRESS_NONE) {
    text += fmt::format("# Compressed as {}, whose error the checks allow\n",
                        report.options.compression);
  }
  text += rank_lines(report.hosts);
  if (report.options.plan) text += commented(report.plan);
  text +=
      "#\n# Steady calls repeat on untouched buffers. Fresh ones have their input rewritten and "
      "their output read.\n#\n";

  const std::vector<int> widths = column_widths(sweep);
  const int label_width = widths[0] + widths[1] + widths[2] + widths[3] + widths[4] + 4;
  text += fmt::format(
      "#{:{}}  {:-^{}}  {:-^{}} {:-^{}}\n", "", label_width, " out-of-place, steady ",
      placement_width - 2, " in-place, steady ", placement_width - 2,
      sweep.out_of_place ? " out-of-place, fresh " : " in-place, fresh ", fresh_width - 1);
  text += line('#', widths,
               {"size", "count", "type", "redop", "root", "time", "algbw", "busbw", "#wrong",
                "time", "algbw", "busbw", "#wrong", "time", "p50", "p99"});
  return text + line('#', widths,
                     {"(B)", "(elements)", "", "", "", "(us)", "(GB/s)", "(GB/s)", "", "(us)",
                      "(GB/s)", "(GB/s)", "", "(us)", "(us)", "(us)"});
}

std::string table_row(const Report& report, const Row& row) {
  const Case& what = row.what;
  Cells cells = {std::to_string(what.bytes), std::to_string(what.count),
                 report.sweep.operation->moves_data() ? boltccl_type_name(what.type) : "none",
                 what.op ? boltccl_op_name(*what.op) : "none",
                 std::to_string(what.root.value_or(-1))};
  add_placement(cells, row.out_of_place);
  add_placement(cells, row.in_place);
  const Figures& first = row.first();
  cells.insert(cells.end(),
               {time_cell(first.fresh), time_cell(first.single.p50), time_cell(first.single.p99)});
  return line(' ', column_widths(report.sweep), cells);
}

std::string table_foot(const Report& report) {
  double total = 0;
  int terms = 0;
  for (const Row& row : report.rows) {
    for (const auto& figures : {row.out_of_place, row.in_place}) {
      if (!figures) continue;
      total += figures->bus_bandwidth;
      ++terms;
    }
  }
  const std::uint64_t wrong = report.wrong();
  const std::string verdict = report.rows.front().first().wrong
                                  ? fmt::format("{} {}", wrong, wrong == 0 ? "OK" : "FAILED")
                                  : "not checked";
  return fmt::format("# Out of bounds values : {}\n# Avg bus bandwidth    : {:.2f}\n{}", verdict,
                     total / terms, report.sweep.models.empty() ? "" : token_table(report));
}

}  // namespace boltccl::command
