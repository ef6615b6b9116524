#include "simulated.hpp"
#include "support/catch.hpp"

namespace boltccl::test {

TEST_CASE("bench compares itself with an earlier run, and draws both") {
  const Scratch scratch;
  const std::string bench = "bench all_reduce --sizes 8,14K -n 1 --placement out --simulate mesh";
  const std::string old = scratch.path("<old>.json");
  REQUIRE(invoke(bench, {"--json", old}).status == 0);
  Json report = Json::parse(read_file(old));
  CHECK(report["hardware"][1]["host"] == "simulated-1");

  // Beside so long a time, any run is an improvement of all but 100%.
  report["results"][1]["out_of_place"]["steady_us"] = 1e12;
  report["results"].erase(0);
  report["ranks"] = 3;
  std::ofstream(old) << report;
  const Result result = invoke(bench, {"--compare", old, "--html", scratch.path("page.html")});
  INFO(result.output << result.errors);
  CHECK(result.status == 0);
  CHECK(contains(result.output, "changed by -100.0% (geometric mean of 1 of 2 cases"));
  CHECK(contains(result.output, "That run had 3 ranks"));
  const std::string page = read_file(scratch.path("page.html"));
  for (const char* part : {"(simulated)", "s limit", "float32 sum, earlier", "&#60;old&#62;"}) {
    CHECK(contains(page, part));
  }
}

TEST_CASE("bench refuses a file that it cannot compare with") {
  const std::string head = R"({"format": "boltccl bench", "format_version": )";
  const auto [text, cause] = GENERATE_COPY(table<std::string, std::string>({
      {"", "not a whole report"},
      {"[1, 2]", "not written by boltccl bench"},
      {R"({"format": "boltccl ring-test"})", "not written by boltccl bench"},
      {head + "2}", "Update boltccl"},
      {head + "1}", "'operation' not found"},
      {head + R"(1, "operation": "broadcast"})", "it times broadcast, not all_reduce"},
      {head +
           R"(1, "operation": "all_reduce", "ranks": 2, "simulated": false, "links": [], "results": []})",
       "shares no row"},
      {head + R"(1, "operation": "all_reduce", "links": [], "ranks": 1e300})",
       "not a whole number"},
      {head + R"(1, "operation": "all_reduce", "ranks": 2, "simulated": false, "links": [],
           "results": [{"bytes": 8, "type": null, "op": null, "root": null,
                        "out_of_place": {"steady_us": 1e-320, "fresh_us": 1}}]})",
       "no real time"},
  }));
  const Scratch scratch;
  std::ofstream(scratch.path("old.json")) << text;
  const Result result = invoke("bench all_reduce --compare", {scratch.path("old.json")});
  CAPTURE(text, result.errors);
  CHECK(result.status == 2);
  CHECK(contains(result.errors, "old.json"));
  CHECK(contains(result.errors, cause));
}

}  // namespace boltccl::test
