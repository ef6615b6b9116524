#pragma once

#include <string>
#include <vector>

#include "command/page/html.hpp"

namespace boltccl::command::page {

struct Edge {
  int from = 0;  // the lower of the two hosts
  int to = 0;
  Tone tone = Tone::plain;
  std::string label;
  std::string detail;  // shown under the pointer
};

// Hosts on a circle, and their links. Bad links are dashed, so that colour is not the only sign.
std::string mesh(const std::vector<std::string>& hosts, const std::vector<Edge>& edges);

}  // namespace boltccl::command::page
