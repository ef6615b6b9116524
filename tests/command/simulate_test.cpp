#include <nlohmann/json.hpp>

#include <fstream>

#include "invocation.hpp"
#include "support/catch.hpp"

namespace boltccl::test {
namespace {

Result bench_on_file(std::string_view cluster, const Setting& setting = {}) {
  const Scratch scratch;
  std::ofstream(scratch.path("cluster.json")) << cluster;
  return invoke("bench all_reduce --sizes 14K -n 1 --placement out --simulate",
                {scratch.path("cluster.json")}, setting);
}

}  // namespace

TEST_CASE("bench runs on simulated cables, and says so") {
  const Scratch scratch;
  const Result result = invoke(
      "bench all_reduce --ranks 4 --simulate ring --cables 2 --profile 26 --slow-down 20 "
      "--post-cost 0.4 --sizes 14K -n 1 --placement out --json",
      {scratch.path("out.json")}, {.variables = {{"BOLTCCL_TRANSPORT", "shm"}}});
  INFO(result.errors);
  REQUIRE(result.status == 0);
  CHECK(contains(result.output, "# Simulated: the wire runs 20 times slower"));
  CHECK(contains(result.output, "thunderbolt"));
  CHECK_FALSE(contains(result.output, "shm"));
  const auto json = nlohmann::json::parse(read_file(scratch.path("out.json")));
  CHECK(json["simulated"] == true);
  CHECK(json["slowdown"] == 20);
  CHECK(json["simulation"]["post_cost_us"] == 0.4);
}

TEST_CASE("a cluster file gives the number of ranks, and its faults") {
  const Result sound = bench_on_file(R"({"hosts": 3, "cables": "mesh", "delay": false})");
  INFO(sound.errors);
  CHECK(sound.status == 0);
  CHECK(contains(sound.output, "on 3 ranks"));

  const Result down =
      bench_on_file(R"({"hosts": 2, "cables": "mesh", "faults": [{"kind": "port_down"}]})");
  CHECK(down.status != 0);
  CHECK(contains(down.errors, "rdma_en2"));
}

TEST_CASE("a broken rule or a leaked object fails a run whose ranks all succeed") {
  const auto run = [](const char* mistake) {
    return invoke("run --simulate mesh -- sh -c", {R"("$0" "$1" || true)", CARELESS_RANK, mistake});
  };
  CHECK(run("none").status == 0);
  const Result leaky = run("leak");
  CHECK(leaky.status == 1);
  CHECK(contains(leaky.errors, "leaked verbs objects (contexts: 2, protection domains: 2,"));
  const Result broken = run("reset");
  CHECK(broken.status == 1);
  CHECK(contains(broken.errors, "the run fails: simulated device rdma_en2 of host"));
  CHECK(contains(broken.errors, "rule reset is broken"));
}

TEST_CASE("wrong simulation flags are refused") {
  const auto [flags, cause] = GENERATE(table<std::string, std::string>({
      {"--slow-down 5", "requires --simulate"},
      {"--simulate star", "there is no file 'star'"},
      {"--simulate mesh --cables 9", "cables a pair is 9"},
      {"--simulate mesh --profile 28", "there is no profile"},
      {"--simulate mesh --slow-down nan", "the slow-down is nan"},
      {"--simulate mesh --slow-down 5 --no-delay", "cannot be slowed down"},
      {"--simulate mesh --transport shm", "would not use the cables"},
      {"--simulate mesh -n 33", "the number of hosts is 33"},
  }));
  const Result result = invoke("run " + flags + " -- true");
  CAPTURE(flags, result.errors);
  CHECK(result.status == 2);
  CHECK(contains(result.errors, cause));
}

}  // namespace boltccl::test
