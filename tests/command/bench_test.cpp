#include <nlohmann/json.hpp>

#include <cmath>
#include <fstream>
#include <set>

#include "invocation.hpp"
#include "support/catch.hpp"

namespace boltccl::test {
namespace {

using Json = nlohmann::json;

struct Bench {
  Result result;
  std::vector<Words> rows;
  Json json;

  [[nodiscard]] Words column(std::size_t index) const {
    Words cells;
    for (const Words& row : rows) cells.push_back(row.at(index));
    return cells;
  }
};

// One call a batch keeps these quick.
Bench bench(const std::string& flags) {
  const Scratch scratch;
  const Result result = invoke("bench " + flags + " -n 1 --json", {scratch.path("out.json")});
  INFO(flags + ": " + result.errors);
  REQUIRE(result.status == 0);
  std::vector<Words> rows;
  for (const std::string& line : split(result.output, '\n')) {
    if (!line.starts_with('#')) rows.push_back(split(line, ' '));
  }
  return {result, rows, Json::parse(read_file(scratch.path("out.json")))};
}

bool close_to(const Json& value, double expected) {
  return std::abs(value.get<double>() - expected) <= 1e-9 * expected;
}

TEST_CASE("every operation is right, out of place and in place") {
  const std::string name = GENERATE("all_reduce", "all_gather", "broadcast", "reduce",
                                    "reduce_scatter", "all_to_all", "gather", "scatter");
  const Bench run = bench(name + " --ranks 3 --sizes 0,12,300000");
  CHECK(run.column(0) == Words{"0", "12", "300000"});
  CHECK(run.column(8) == Words(3, "0"));
  CHECK(run.column(12) == Words(3, "0"));
  CHECK(run.rows.at(0).size() == 16);
  CHECK(contains(run.result.output, "# Out of bounds values : 0 OK"));
}

TEST_CASE("what does not apply is marked") {
  const Bench exchange = bench("send_receive --ranks 3 --sizes 100K");
  CHECK(exchange.column(8) == Words{"0"});
  CHECK(exchange.column(9) == Words{"N/A"});
  CHECK(bench("barrier").column(8) == Words{"N/A"});
  const Bench unchecked = bench("all_reduce --sizes 8 -c 0 --placement in");
  CHECK(contains(unchecked.result.output, "not checked"));
  CHECK(unchecked.json["results"][0]["out_of_place"].is_null());
  CHECK(unchecked.json["results"][0]["in_place"]["wrong"].is_null());
}

TEST_CASE("every type and reduction is right, and meaningless pairs are left out") {
  const std::string ranks = GENERATE("1", "2", "5");
  const Bench run = bench("all_reduce -d all -o all --sizes 1000 --placement out --ranks " + ranks);
  std::set<std::string> pairs;
  for (const Words& row : run.rows) pairs.insert(row.at(2) + " " + row.at(3));
  CHECK(pairs.size() >= 75);
  CHECK(pairs.contains("float8_e5m2 average"));
  CHECK_FALSE(pairs.contains("complex64 min"));
  CHECK(run.column(8) == Words(pairs.size(), "0"));
}

TEST_CASE("nccl-tests' flags choose the rows") {
  CHECK(bench("all_reduce -b 8 -e 1K -f 8 -g 1 -w 2 -z 0").column(0) == Words{"8", "64", "512"});
  CHECK(bench("all_reduce --minbytes 0 --maxbytes 2k --stepbytes 1K -a 1").column(1) ==
        Words{"0", "256", "512"});
  CHECK(bench("reduce --sizes 8 -r all -d half -o prod").rows.at(1).at(4) == "1");
  CHECK(bench("all_gather --ranks 3 --sizes 1,100 -d double").column(0) == Words{"24", "96"});
}

TEST_CASE("the JSON file records the run") {
  const Bench run = bench("all_reduce --ranks 3 --transport tcp --sizes 14K -d bf16 --plan");
  const Json& json = run.json;
  CHECK(json["format_version"] == 1);
  CHECK(json["simulated"] == false);
  CHECK(json["settings"]["transport"] == "tcp");
  CHECK(json["hardware"].size() == 3);
  CHECK(json["hardware"][2]["cores"] >= 1);
  CHECK(json["links"].size() == 3);
  CHECK(json["links"][2] == Json{{"ranks", {1, 2}}, {"transport", "tcp"}});
  CHECK(contains(run.result.output, "; tcp to 0, 2"));
  CHECK(contains(run.result.output, "# " + split(json["plan"], '\n').at(0)));

  const Json& row = json["results"].at(0);
  CHECK(row["type"] == "bfloat16");
  CHECK(row["count"] == 7168);
  const Json& figures = row["in_place"];
  const double algbw = 14336 / figures["steady_us"].get<double>() / 1e3;
  CHECK(close_to(figures["algbw_gb_s"], algbw));
  CHECK(close_to(figures["busbw_gb_s"], algbw * 4 / 3));
  CHECK(figures["p50_us"] <= figures["p99_us"]);
}

TEST_CASE("a model's sweep gives the time for a token") {
  const Bench run = bench("--model qwen3-235b --placement in -c 0");
  CHECK(run.column(0) == Words{"8192", "65536", "16777216", "33554432"});
  const Json& prefill = run.json["models"].at(2);
  const double call = run.json["results"].at(2)["in_place"]["fresh_us"];
  CHECK(prefill["tokens"] == 2048);
  CHECK(close_to(prefill["token_us"], call * 188 / 2048));
  CHECK(contains(run.result.output, "Communication for each token"));
}

TEST_CASE("under a launcher it joins as a rank") {
  const std::string ranks = "run -n 3 --";
  const Result joined = invoke(ranks, {BOLTCCL_COMMAND, "bench", "barrier", "-n", "1"});
  CHECK(joined.status == 0);
  CHECK(contains(joined.output, "barrier on 3 ranks"));
  const Result at_odds = invoke(ranks, {BOLTCCL_COMMAND, "bench", "barrier", "--ranks", "2"});
  CHECK(at_odds.status == 2);
  CHECK(contains(at_odds.errors, "--ranks is 2, but the launcher started 3"));
}

TEST_CASE("wrong results give status 1") {
  // Ranks with different seeds expect data that the other never sent.
  const std::string name = GENERATE("all_reduce", "broadcast", "all_to_all");
  const Result result =
      invoke("run -n 2 -- sh -c",
             {R"("$0" bench $1 --sizes 1K -n 1 --seed $BOLTCCL_RANK)", BOLTCCL_COMMAND, name});
  CHECK(result.status == 1);
  CHECK(contains(result.output, "FAILED"));
  CHECK(contains(result.errors, "wrong elements"));
}

TEST_CASE("a compressed all-reduce passes its looser check, which wrong data still fails") {
  const std::string form = GENERATE("bf16", "int8");
  const Bench run = bench("all_reduce --ranks 3 -d all -o all --sizes 4K --compression " + form);
  CHECK(run.json["settings"]["compression"] == form);
  CHECK(run.json["wrong"] == 0);
  const char* script =
      R"("$0" bench all_reduce --sizes 1K -n 1 --compression $1 --seed $BOLTCCL_RANK)";
  CHECK(invoke("run -n 2 -- sh -c", {script, BOLTCCL_COMMAND, form}).status == 1);
}

TEST_CASE("what the library refuses is wrong usage, and spares an older file") {
  const Scratch scratch;
  std::ofstream(scratch.path("out.json")) << "older";
  const std::string flags = GENERATE("-d complex64 -o min", "--algorithm guess");
  const Result result = invoke("bench all_reduce " + flags + " --json", {scratch.path("out.json")});
  CHECK(result.status == 2);
  CHECK(contains(result.errors, split(flags, ' ').at(1)));
  CHECK(read_file(scratch.path("out.json")) == "older");
}

TEST_CASE("a file behind a link is replaced, and nothing else is left") {
  const Scratch scratch;
  std::ofstream(scratch.path("real")) << "older";
  std::filesystem::create_symlink("real", scratch.path("link"));
  CHECK(invoke("bench barrier -n 1 --json", {scratch.path("link")}).status == 0);
  CHECK(std::filesystem::is_symlink(scratch.path("link")));
  CHECK(Json::parse(read_file(scratch.path("real")))["operation"] == "barrier");
  CHECK(std::distance(std::filesystem::directory_iterator(scratch.path()), {}) == 2);
}

}  // namespace
}  // namespace boltccl::test
