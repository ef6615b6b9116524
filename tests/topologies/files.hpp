#pragma once

#include <fmt/format.h>

#include <array>
#include <fstream>

#include "invocation.hpp"

namespace boltccl::test {

class TextFile {
 public:
  explicit TextFile(const std::string& text) { std::ofstream(path()) << text; }
  [[nodiscard]] std::string path() const { return folder_.path("file.json"); }

 private:
  Scratch folder_;
};

// A simulated cluster, with a cable for each pair that is listed.
inline std::string cluster_of(int hosts, const std::vector<std::array<int, 2>>& cables) {
  Words entries;
  for (const auto& [a, b] : cables)
    entries.push_back(fmt::format(R"({{"hosts": [{}, {}]}})", a, b));
  return fmt::format(R"({{"hosts": {}, "cables": [{}]}})", hosts, fmt::join(entries, ", "));
}

}  // namespace boltccl::test
