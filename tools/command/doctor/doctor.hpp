// boltccl doctor
#pragma once

#include <optional>
#include <string>

#include "command/doctor/capture.hpp"
#include "settings/cabling.hpp"

namespace boltccl::command::doctor {

// Which hosts to look at. With none of the three, it is this machine.
struct Source {
  std::string hosts;  // separated by commas
  std::string hostfile;
  std::string from;
  double timeout = 20;  // seconds for each probe
};

struct Survey {
  Capture capture;
  std::optional<settings::Cabling> hostfile;
};
Survey survey(const Source& source);

struct Options {
  Source source;
  std::string save;
  bool redact = false;
  std::string json;
  std::string output;
};

// Returns the exit status.
int run(const Options& options);

}  // namespace boltccl::command::doctor
