// An earlier run's JSON file, and the change since.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "command/bench/report.hpp"

namespace boltccl::command {

struct Baseline {
  struct Times {
    double steady = 0;
    double fresh = 0;
  };

  std::string path;
  std::size_t ranks = 0;
  bool simulated = false;
  std::string transports;
  std::map<std::pair<std::string, std::size_t>, Times> times = {};  // by series and size
};

// One placement of one row.
struct Measurement {
  std::string series;  // all but the size, as in "float32 sum, in place"
  std::size_t bytes = 0;
  const Figures* figures = nullptr;
};

std::vector<Measurement> measurements(const Report& report);

// Refuses a file that is not a report of bench, is too new, or shares no row with `sweep`.
Baseline load_baseline(const std::string& path, const Sweep& sweep);

// The first row is the head.
std::vector<std::vector<std::string>> comparison_rows(const Baseline& baseline,
                                                      const Report& report);
// The overall change, and how the two runs differ in kind.
std::string comparison_summary(const Baseline& baseline, const Report& report);
// Both, as lines that begin with '#'.
std::string comparison_text(const Baseline& baseline, const Report& report);

}  // namespace boltccl::command
