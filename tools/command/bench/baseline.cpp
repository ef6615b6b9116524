#include "command/bench/baseline.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <limits>
#include <set>
#include <utility>

#include "command/bench/json.hpp"
#include "command/bench/provenance.hpp"
#include "command/status.hpp"

namespace boltccl::command {
namespace {

// Looking up a key in an ordered object takes linear time, which a foreign file could make long.
using Parsed = nlohmann::json;

constexpr std::uintmax_t most_baseline_bytes = std::uintmax_t{64} << 20;

std::string series_name(std::string_view type, std::string_view op, std::optional<int> root,
                        bool in_place) {
  return fmt::format("{}{}{}{}{}", type.empty() ? "no data" : type, op.empty() ? "" : " ", op,
                     root ? fmt::format(", root {}", *root) : "", in_place ? ", in place" : "");
}

std::string series_name(const Sweep& sweep, const Case& what, bool in_place) {
  return series_name(sweep.operation->moves_data() ? boltccl_type_name(what.type) : "",
                     what.op ? boltccl_op_name(*what.op) : "", what.root, in_place);
}

std::string names_of(const std::set<std::string>& transports) {
  return transports.empty() ? "no link" : fmt::format("{}", fmt::join(transports, " and "));
}

Parsed parse_report(const std::string& path) {
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(path, error);
  if (error) refuse("cannot read it as a file: {}", error.message());
  if (bytes > most_baseline_bytes) refuse("it is over {} MiB", most_baseline_bytes >> 20);
  std::ifstream stream(path);
  if (!stream) refuse("cannot read it: {}", std::generic_category().message(errno));
  Parsed file = Parsed::parse(stream);
  if (!file.contains("format") || file["format"] != std::string(bench_format)) {
    refuse("it was not written by boltccl bench --json");
  }
  const auto version = file.at("format_version").get<double>();
  if (version > bench_format_version) {
    refuse("its format is version {}, and this boltccl reads up to {}. Update boltccl", version,
           bench_format_version);
  }
  return file;
}

// The library's own conversion wraps a number that does not fit, or is undefined for it.
template <class Whole>
Whole whole_number(const Parsed& object, const char* key) {
  const Parsed& value = object.at(key);
  if (!value.is_number_unsigned() || !std::in_range<Whole>(value.get<std::uint64_t>())) {
    refuse("its '{}' is not a whole number from 0 to {}", key, std::numeric_limits<Whole>::max());
  }
  return value.get<Whole>();
}

// Beyond these, the rates and ratios that are drawn from a time could be infinite.
double time_in(const Parsed& measured, const char* key) {
  const auto time = measured.at(key).get<double>();
  if (time > 0 && (time < 1e-9 || time > 1e15)) refuse("its '{}' of {} is no real time", key, time);
  return time;
}

void read_row(const Parsed& row, Baseline& baseline) {
  const auto text = [&](const char* key) {
    return row.at(key).is_null() ? "" : row.at(key).get<std::string>();
  };
  std::optional<int> root;
  if (!row.at("root").is_null()) root = whole_number<int>(row, "root");
  for (const bool in_place : {false, true}) {
    const Parsed& measured = row.at(in_place ? "in_place" : "out_of_place");
    if (measured.is_null()) continue;
    baseline.times[{series_name(text("type"), text("op"), root, in_place),
                    whole_number<std::size_t>(row, "bytes")}] = {time_in(measured, "steady_us"),
                                                                 time_in(measured, "fresh_us")};
  }
}

Baseline read_baseline(const std::string& path, const Sweep& sweep) {
  const Parsed file = parse_report(path);
  const auto operation = file.at("operation").get<std::string>();
  if (operation != sweep.operation->name) {
    refuse("it times {:.40}, not {}", operation, sweep.operation->name);
  }
  std::set<std::string> transports;
  for (const Parsed& link : file.at("links"))
    transports.insert(link.at("transport").get<std::string>());
  Baseline baseline = {path, whole_number<std::size_t>(file, "ranks"),
                       file.at("simulated").get<bool>(), names_of(transports)};
  for (const Parsed& row : file.at("results")) read_row(row, baseline);

  const auto is_shared = [&](const Case& each) {
    const auto has = [&](bool in_place) {
      return baseline.times.contains({series_name(sweep, each, in_place), each.bytes});
    };
    return (sweep.out_of_place && has(false)) || (sweep.in_place && has(true));
  };
  if (std::ranges::none_of(sweep.cases, is_shared)) {
    refuse("it shares no row with this run. Use the same sizes, type, op, root and placement");
  }
  return baseline;
}

const Baseline::Times* earlier(const Baseline& baseline, const Measurement& now) {
  const auto found = baseline.times.find({now.series, now.bytes});
  return found == baseline.times.end() ? nullptr : &found->second;
}

std::string change_text(double before, double after) {
  if (before <= 0 || after <= 0) return "N/A";
  return fmt::format("{:+.1f}%", 100 * (after / before - 1));
}

}  // namespace

std::vector<Measurement> measurements(const Report& report) {
  std::vector<Measurement> all;
  for (const bool in_place : {false, true}) {
    for (const Row& row : report.rows) {
      const auto& measured = in_place ? row.in_place : row.out_of_place;
      if (!measured) continue;
      all.push_back({series_name(report.sweep, row.what, in_place), row.what.bytes, &*measured});
    }
  }
  return all;
}

Baseline load_baseline(const std::string& path, const Sweep& sweep) {
  try {
    return read_baseline(path, sweep);
  } catch (const Parsed::exception& error) {
    const std::string_view what = error.what();  // begins with the library's "[error id] "
    refuse("--compare '{}': it is not a whole report of bench: {:.300}", path,
           what.substr(what.find(' ') + 1));
  } catch (const Error& error) {
    refuse("--compare '{}': {}", path, error.what());
  }
}

std::vector<std::vector<std::string>> comparison_rows(const Baseline& baseline,
                                                      const Report& report) {
  std::vector<std::vector<std::string>> rows = {
      {"size", "steady was", "is", "change", "fresh was", "is", "change", "case"}};
  for (const Measurement& now : measurements(report)) {
    const Baseline::Times* old = earlier(baseline, now);
    if (!old) continue;
    auto& row = rows.emplace_back(1, std::to_string(now.bytes));
    for (const auto& [before, after] :
         {std::pair(old->steady, now.figures->steady), std::pair(old->fresh, now.figures->fresh)}) {
      row.insert(row.end(), {fmt::format("{:.2f}", before), fmt::format("{:.2f}", after),
                             change_text(before, after)});
    }
    row.push_back(now.series);
  }
  return rows;
}

std::string comparison_summary(const Baseline& baseline, const Report& report) {
  const std::vector<Measurement> all = measurements(report);
  double logarithms = 0;
  int terms = 0;
  for (const Measurement& now : all) {
    const Baseline::Times* old = earlier(baseline, now);
    if (!old || old->steady <= 0 || now.figures->steady <= 0) continue;
    logarithms += std::log(now.figures->steady / old->steady);
    ++terms;
  }
  std::string text =
      fmt::format("Steady time changed by {} (geometric mean of {} of {} cases; less is faster).",
                  change_text(1, terms > 0 ? std::exp(logarithms / terms) : 0), terms, all.size());

  std::set<std::string> transports;
  for (const Host& host : report.hosts)
    transports.insert(host.transports.begin(), host.transports.end());
  transports.erase("");
  const auto kind = [](std::size_t ranks, const std::string& links, bool simulated) {
    return fmt::format("{} ranks over {}{}", ranks, links, simulated ? ", simulated" : "");
  };
  const std::string before = kind(baseline.ranks, baseline.transports, baseline.simulated);
  const std::string after =
      kind(report.hosts.size(), names_of(transports), report.clock.simulated());
  if (before != after) text += fmt::format(" That run had {}; this one has {}.", before, after);
  return text;
}

std::string comparison_text(const Baseline& baseline, const Report& report) {
  std::string text = fmt::format("#\n# Microseconds a call, compared with {}\n", baseline.path);
  for (const auto& row : comparison_rows(baseline, report)) {
    text += fmt::format("#{:>10}  {}\n", fmt::join(row.begin(), row.end() - 1, " "), row.back());
  }
  return text + fmt::format("# {}\n", comparison_summary(baseline, report));
}

}  // namespace boltccl::command
