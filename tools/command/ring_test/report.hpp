// A survey in words, as JSON, and as a page.
#pragma once

#include <string>
#include <vector>

#include "command/ring_test/survey.hpp"

namespace boltccl::command::ring_test {

struct Finding {
  std::string_view kind;
  std::string what;
  std::string fix;
  std::string evidence = {};
  bool is_mild = false;  // jobs still run
};

// Each is a fault.
std::vector<Finding> findings(const Survey& survey);
// What is worth knowing, and no fault.
std::vector<std::string> remarks(const Survey& survey);
std::string verdict(const Survey& survey);

// Two decimals, or a dash for what was not measured.
std::string figure_text(double value);

std::string report_text(const Survey& survey);
std::string report_json(const Survey& survey);
std::string report_html(const Survey& survey);

}  // namespace boltccl::command::ring_test
