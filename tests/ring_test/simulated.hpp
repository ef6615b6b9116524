#pragma once

#include <nlohmann/json.hpp>

#include <fstream>

#include "../command/invocation.hpp"

namespace boltccl::test {

using Json = nlohmann::json;

struct Examined : Result {
  Json report;  // discarded if none was written
};

// Runs ring-test with `flags` on the simulator's `cluster`.
inline Examined examine(const Json& cluster, const std::string& flags = "") {
  const Scratch scratch;
  std::ofstream(scratch.path("cluster.json")) << cluster;
  const Result result = invoke("ring-test " + flags + " --simulate",
                               {scratch.path("cluster.json"), "--json", scratch.path("out.json")});
  return {result, Json::parse(read_file(scratch.path("out.json")), nullptr, false)};
}

}  // namespace boltccl::test
