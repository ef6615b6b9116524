#include "simulated.hpp"
#include "support/catch.hpp"

namespace boltccl::test {
namespace {

Json mesh_with(int hosts, std::string_view fault) {
  return {{"hosts", hosts}, {"cables", "mesh"}, {"faults", Json::array({Json::parse(fault)})}};
}

Words field_of_each(const Json& list, const char* field) {
  Words values;
  for (const Json& entry : list) values.push_back(entry.at(field));
  return values;
}

}  // namespace

TEST_CASE("the report names the stages, the hosts, the limits and the slot size") {
  const auto result =
      examine(mesh_with(4, R"({"kind": "stall", "cable": 1, "value": 4})"), "--slow-down 20");
  INFO(result.output << result.errors);
  REQUIRE(result.status == 0);
  CHECK(contains(result.output, "Simulated: the wire runs 20 times slower"));
  CHECK(contains(result.output, "16 KiB work on simulated-0 rdma_en3 to simulated-2 rdma_en2."));
  const Json& report = result.report;
  CHECK(report["format_version"] == 1);
  CHECK(report["hardware"][3]["host"] == "simulated-3");
  CHECK(field_of_each(report["stages"], "name") ==
        Words{"each cable alone", "ring 0-1-2-3-0", "ring 0-2-1-3-0", "all at once"});
  CHECK(report["links"][0]["bulk_slot_bytes"] == 65536);
  CHECK(report["links"][1]["bulk_slot_bytes"] == 16384);
  CHECK(report["links"][0]["ends"][1]["limits"]["queue_pairs"] == 3);
  for (const Json& link : report["links"]) CHECK(link["probes"] >= 3);
}

TEST_CASE("crossed cables are traced to where they lead") {
  const auto result =
      examine(Json::parse(R"({"hosts": 3, "cables": "mesh", "crossed": [[0, 1]]})"));
  INFO(result.output << result.errors);
  CHECK(result.status == 1);
  CHECK(contains(result.output, "simulated-0 rdma_en2 leads to simulated-2 rdma_en2"));
  CHECK(field_of_each(result.report["links"], "health") == Words{"crossed", "crossed", "sound"});
}

TEST_CASE("a rank that a cable crashes does not stop the others") {
  const auto result =
      examine(mesh_with(3, R"({"kind": "crash_in_post", "cable": 0, "host": 0, "after": 200})"));
  INFO(result.output << result.errors);
  CHECK(result.status == 1);
  const Words health = field_of_each(result.report["links"], "health");
  CHECK(health[0] == "dead");
  CHECK(health[1] == "untested");
  CHECK(contains(result.output, "LOST simulated-0"));
}

TEST_CASE("a probe that never ends does not stop the others") {
  const auto result = examine(
      mesh_with(3, R"({"kind": "slow", "cable": 0, "value": 4500, "after": 160})"), "--timeout 1");
  INFO(result.output << result.errors);
  CHECK(result.status == 1);
  CHECK(contains(result.output, "did not return in time"));
  CHECK(field_of_each(result.report["links"], "health") == Words{"dead", "sound", "sound"});
}

TEST_CASE("a soak catches a plug that works loose, and ends when no cable is left") {
  const auto result =
      examine(mesh_with(2, R"({"kind": "unplug", "after": 3000})"), "--duration 100");
  INFO(result.output << result.errors);
  CHECK(result.status == 1);
  CHECK(contains(result.errors, "simulated-0 rdma_en2 to simulated-1 rdma_en2 is dead"));
  CHECK(contains(result.report["links"][0]["failed_in"].get<std::string>(), "soak"));
}

TEST_CASE("a host with no cable is a fault") {
  const auto result =
      examine(Json::parse(R"({"hosts": 3, "cables": [{"hosts": [0, 1]}, {"hosts": [0, 1]}]})"));
  CHECK(result.status == 1);
  CHECK(field_of_each(result.report["links"], "health") == Words{"sound", "sound"});
  CHECK(field_of_each(result.report["findings"], "kind") == Words{"uncabled"});
}

TEST_CASE("ring-test soaks TCP links under a launcher, and its page holds names as text") {
  const Scratch scratch;
  const Result result = invoke("run -n 3 --",
                               {BOLTCCL_COMMAND, "ring-test", "--duration", "1.1", "--progress",
                                "--html", scratch.path("page.html")},
                               {.variables = {{"BOLTCCL_HOST", "<script>&"}}});
  INFO(result.output << result.errors);
  CHECK(result.status == 0);
  CHECK(contains(result.output, "over tcp"));
  CHECK(contains(result.output, "soak"));
  CHECK(contains(result.output, "PASS: 3 of 3 links"));
  const std::string page = read_file(scratch.path("page.html"));
  CHECK(contains(page, "<polyline"));
  CHECK(contains(page, "&#60;script&#62;&#38;"));
  CHECK_FALSE(contains(page, "<script"));
  CHECK_FALSE(contains(page, "http"));
}

TEST_CASE("ring-test refuses wrong flags") {
  const auto [flags, cause] = GENERATE(table<std::string, std::string>({
      {"--ranks 1", "2 to 32 ranks"},
      {"--duration -1", "--duration is -1"},
      {"--timeout nan", "--timeout is nan"},
      {"--transport thunderbolt", "no cables are listed"},
      {"--html /no/such/folder/page.html", "cannot write"},
      {"--html same --json same", "both name"},
  }));
  const Result result = invoke("ring-test " + flags);
  CAPTURE(flags, result.errors);
  CHECK(result.status == 2);
  CHECK(contains(result.errors, cause));
}

}  // namespace boltccl::test
