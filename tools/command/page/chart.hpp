#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "command/page/html.hpp"

namespace boltccl::command::page {

struct Timing {
  double bytes = 0;
  double microseconds = 0;
};

struct Curve {
  std::string name;  // curves of one name share a colour and a key
  std::vector<Timing> timings;
  Tone tone = Tone::plain;  // a plain curve gets a colour of its own
  bool dashed = false;
};

// The least time for each size that `curves` hold, on a wire that carries `gigabytes_per_second`.
Curve wire_limit(const std::vector<Curve>& curves, double latency_us, double gigabytes_per_second);

// Two figures, of time and of size over time; nothing if no timing has a size.
std::string charts(std::vector<Curve> curves, std::string_view time_caption,
                   std::string_view rate_caption);

// As in "14K".
std::string size_text(std::uint64_t bytes);

}  // namespace boltccl::command::page
