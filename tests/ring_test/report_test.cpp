#include <sys/stat.h>

#include <csignal>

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

TEST_CASE("a cable that crashes a rank under load is blamed, and no other of its stays green") {
  Json cluster = mesh_with(3, R"({"kind": "crash_in_post", "cable": 1, "host": 0})");
  cluster["faults"][0]["after"] = GENERATE(4000, 5000);  // in a warm-up, and in a stream
  // The cable may crash its other end too, so a third rank is there to report.
  cluster["cables"] = Json::parse(R"([{"hosts": [0, 1]}, {"hosts": [0, 2]}])");
  const auto result = examine(cluster, "--duration 100");
  INFO(result.output << result.errors);
  CHECK(result.status == 1);
  CHECK(field_of_each(result.report["links"], "health") == Words{"untested", "dead"});
}

TEST_CASE("a cable whose ends both crash under load is blamed") {
  const Scratch scratch;
  const char* script = R"(echo $$ >id$BOLTCCL_RANK
      [ $BOLTCCL_RANK != 2 ] || (until grep -qs soak errors0; do sleep 0.05; done
                                 kill -KILL $(cat id0 id1)) &
      exec "$0" ring-test --duration 100 --progress --json out.json 2>errors$BOLTCCL_RANK)";
  const Result result = invoke("run -n 3 --simulate mesh --keep-going --cwd",
                               {scratch.path(), "sh", "-c", script, BOLTCCL_COMMAND});
  INFO(result.output << result.errors);
  const Json report = Json::parse(read_file(scratch.path("out.json")));
  CHECK(field_of_each(report["links"], "health") == Words{"dead", "untested", "untested"});
}

TEST_CASE("a cable that crawls is slow, and not dead", "[.][full]") {
  const auto result = examine(mesh_with(2, R"({"kind": "slow", "value": 1000, "after": 160})"));
  INFO(result.output << result.errors);
  CHECK(result.status == 1);
  CHECK(field_of_each(result.report["links"], "health") == Words{"slow"});
}

TEST_CASE("a low rate that the wire does not explain gets a remark") {
  // Posts that take long stand for a busy processor.
  const auto result = examine(Json::parse(R"({"hosts": 2, "cables": "mesh"})"), "--post-cost 200");
  INFO(result.output << result.errors);
  CHECK(result.status == 0);
  CHECK(contains(result.output, "The speed is unproven on simulated-0 rdma_en2 to simulated-1"));
  CHECK(contains(result.report["remarks"].dump(), "unproven"));
}

TEST_CASE("a probe that never returns does not stop the others") {
  const Scratch scratch;
  std::ofstream(scratch.path("line.json"))
      << R"({"hosts": 3, "cables": [{"hosts": [0, 1]}, {"hosts": [1, 2]}]})";
  REQUIRE(::mkfifo(scratch.path("wedged").c_str(), 0600) == 0);  // loading it blocks for ever
  const Result result = invoke(
      "run --simulate",
      {scratch.path("line.json"), "sh", "-c",
       R"([ $BOLTCCL_RANK != 0 ] || BOLTCCL_VERBS_LIBRARY=$1; exec "$0" ring-test --timeout 0.5)",
       BOLTCCL_COMMAND, scratch.path("wedged")});
  INFO(result.output << result.errors);
  CHECK(result.status == 1);
  CHECK(contains(result.output, "DEAD simulated-0 rdma_en2 to simulated-1 rdma_en2"));
  CHECK(contains(result.output, "the probe got stuck"));
  CHECK(contains(result.output, "1 of 2 cables sound"));
}

TEST_CASE("Ctrl-C cancels a long probe, which closes its link and blames nothing") {
  const Scratch scratch;
  // The probe would take 5 s, and the log shows when its link is open.
  Invocation job(split("ring-test --simulate mesh --slow-down 2000 --timeout 60 --json " +
                           scratch.path("out.json"),
                       ' '),
                 {.variables = {{"BOLTCCL_LOG", "1"}}});
  job.await_errors("works, with");
  job.signal(SIGINT);
  const Result result = job.finish();
  INFO(result.output << result.errors);
  CHECK(result.signal == SIGINT);
  CHECK(contains(result.errors, "closing the link of a cancelled probe"));
  CHECK_FALSE(contains(result.errors, "the run fails"));  // as it does if a verbs object is left
  const Json report = Json::parse(read_file(scratch.path("out.json")));
  CHECK(field_of_each(report["findings"], "kind") == Words{"unfinished"});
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

TEST_CASE("no report replaces the hostfile") {
  const Scratch scratch;
  std::ofstream(scratch.path("hosts")) << "localhost:2";
  for (const std::string line : {"ring-test --json", "ring-test --html", "bench barrier --json",
                                 "doctor --json", "plan --json"}) {
    const Result result =
        invoke(line, {scratch.path("./hosts"), "--hostfile", scratch.path("hosts")});
    CAPTURE(line, result.errors);
    CHECK(result.status == 2);
    CHECK(contains(result.errors, "--hostfile and --"));
    REQUIRE(read_file(scratch.path("hosts")) == "localhost:2");
  }
}

TEST_CASE("ring-test refuses wrong flags") {
  const auto [flags, cause] = GENERATE(table<std::string, std::string>({
      {"--ranks 1", "2 to 32 ranks"},
      {"--duration -1", "--duration is -1"},
      {"--timeout nan", "--timeout is nan"},
      {"--transport thunderbolt", "no cables are listed"},
      {"--html /no/such/folder/page.html", "cannot write"},
      {"--html same --json ./same", "both name"},
  }));
  const Result result = invoke("ring-test " + flags);
  CAPTURE(flags, result.errors);
  CHECK(result.status == 2);
  CHECK(contains(result.errors, cause));
}

}  // namespace boltccl::test
