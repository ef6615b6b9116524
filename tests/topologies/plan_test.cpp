#include <boltccl/plan.h>

#include <nlohmann/json.hpp>

#include <cmath>

#include "files.hpp"
#include "support/catch.hpp"

using namespace boltccl::test;
using nlohmann::json;

namespace {

json saved_by(const std::string& line, Words more = {}, const Setting& setting = {}) {
  const Scratch folder;
  more.insert(more.end(), {"--json", folder.path("saved.json")});
  const Result result = invoke(line, more, setting);
  CAPTURE(line, result.errors);
  REQUIRE(result.status == 0);
  return json::parse(read_file(folder.path("saved.json")));
}

void check_refused(const std::string& line, const Words& more, const std::string& cause) {
  const Result result = invoke(line, more);
  CAPTURE(line, result.errors);
  CHECK(result.status == 2);
  CHECK(result.output.empty());
  CHECK(contains(result.errors, cause));
}

std::string two_hosts(const std::string& speeds_of_a, const std::string& speeds_of_b = "{}") {
  return fmt::format(R"([{{"ssh": "a", "rdma": [null, ["en2", "en3"]], "speeds": {}}},
                         {{"ssh": "b", "rdma": [["en4", "en5"], null], "speeds": {}}}])",
                     speeds_of_a, speeds_of_b);
}

}  // namespace

TEST_CASE("the plan is the one that the job then has") {
  const TextFile uneven(R"({"hosts": 4, "cables": [{"hosts": [0, 1]}, {"hosts": [0, 1]},
      {"hosts": [1, 2], "latency_us": 20}, {"hosts": [0, 2], "gigabytes_per_second": [1, 9]}]})");
  for (const std::string& flags :
       Words{"--ranks 3", "--ranks 3 --transport tcp", "--ranks 5 --simulate ring",
             "--ranks 2 --simulate mesh --cables 3", "--simulate " + uneven.path()}) {
    CAPTURE(flags);
    CHECK(invoke("plan " + flags).output ==
          saved_by("bench barrier -n 1 " + flags)["plan"].get<std::string>());
  }
}

TEST_CASE("a hostfile's pairs get shared memory, cables and TCP") {
  const TextFile hostfile(R"([{"ssh": "a", "rdma": [null, null, "en2", null]}, {"ssh": "a"},
                              {"ssh": "b", "rdma": ["en3", null, null, null]}, {"ssh": "linux"}])");
  const json plan = saved_by("plan --hostfile", {hostfile.path()});
  Words links;
  for (const json& link : plan["links"]) {
    links.push_back(link["transport"].get<std::string>() + (link["used"] ? "" : " idle"));
  }
  CHECK(links == Words{"shm", "thunderbolt", "tcp", "tcp idle", "tcp", "tcp"});
}

TEST_CASE("a plain list of hosts has a plan, with the ranks that run gives it") {
  const auto transports = [](const std::string& list, const std::string& flags) {
    const json plan = saved_by("plan " + flags + "--hostfile", {TextFile(list).path()});
    Words names;
    for (const json& link : plan["links"]) names.push_back(link["transport"]);
    return names;
  };
  CHECK(transports("a slots=2\nb # the other\n", "") == Words{"shm", "tcp", "tcp"});
  CHECK(transports("a:2\nb\n", "-n 2 ") == Words{"shm"});
  CHECK(transports("a\nb\n", "-n 3 ") == Words{"shm", "tcp", "tcp"});
  for (const char* text : {"a slots=none", "[4]"}) {
    const TextFile bad(text);
    check_refused("plan --hostfile", {bad.path()}, bad.path() + ": ");
  }
}

TEST_CASE("predictions follow the wire's arithmetic") {
  const json rows = saved_by("plan all_reduce -n 4 --simulate mesh --sizes 8,64M")["predictions"];
  REQUIRE(rows.size() == 2);
  CHECK(rows[0]["algorithm"] == "one_shot");
  CHECK(rows[1]["algorithm"] == "two_shot");
  CHECK(std::abs(rows[0]["us"].get<double>() - 7) < 1.5);
  CHECK(std::abs(rows[1]["us"].get<double>() / (2 * 64 * 1048576.0 / 4 / 9.2e3) - 1) < 0.1);
}

TEST_CASE("a plan's ranges cover all sizes, and heed the settings") {
  const auto ranges = [](const std::string& flags, const Setting& setting) {
    return saved_by("plan -n 5 --simulate ring" + flags, {}, setting)["ranges"];
  };
  const json usual = ranges("", {});
  std::size_t next = 0;
  for (const json& range : usual) {
    CHECK(range["first_block_bytes"] == next);
    const json& last = range["last_block_bytes"];
    next = last.is_null() ? 0 : last.get<std::size_t>() + 1;
  }
  CHECK(next == 0);
  CHECK(contains(usual.dump(), "partial sums"));
  CHECK_FALSE(contains(ranges("", {{{"BOLTCCL_RANK_ORDER", "1"}}}).dump(), "partial sums"));
  CHECK_FALSE(contains(ranges(" --algorithm one_shot", {}).dump(), "two_shot"));
}

TEST_CASE("a hostfile may declare a cable's speed, and the worse end counts") {
  const TextFile hostfile(two_hosts(R"({"en3": {"gigabytes_per_second": 4, "latency_us": 9}})",
                                    R"({"en5": {"gigabytes_per_second": 2}})"));
  const std::string flag = GENERATE("--hostfile", "--simulate");
  const json link = saved_by("plan " + flag, {hostfile.path()})["links"][0];
  CHECK(std::abs(link["gigabytes_per_second"].get<double>() - (9.2 + 2)) < 1e-6);
  CHECK(std::abs(link["latency_us"].get<double>() - 9) < 1e-6);
}

TEST_CASE("a topology that start-up would refuse has no plan") {
  const auto check = [](const std::string& text, const std::string& flags, const char* cause) {
    check_refused("plan " + flags + " --hostfile", {TextFile(text).path()}, cause);
  };
  check(R"([[null, "en2", null], ["en2", null, null], [null, null, null]])",
        "--transport thunderbolt", "no chain of links joins rank 0 to rank 2");
  check(R"([{"ssh": "a", "rdma": [null, "en2"]}, {"ssh": "b"}])", "",
        "host 0 (a) names en2 for host 1 (b)");
  check(two_hosts("{}"), "-n 3", "lists 2 hosts, but the job has 3 ranks");
  check(two_hosts("{}"), "--transport shm", "cannot join rank 0 on a and rank 1 on b");
  check(two_hosts(R"({"en4": {}})"), "", "\"en4\" is not among");
  check(two_hosts(R"({"en2": 4})"), "", "speeds.en2: expected an object");
  check(two_hosts(R"({"en2": {"rate": 4}})"), "", "unknown key \"rate\"");
  check(two_hosts(R"({"en2": {"latency_us": -1}})"), "", "latency_us: expected a number");
}

TEST_CASE("plan refuses wrong usage") {
  check_refused("plan send_receive", {}, "there is no collective 'send_receive'");
  check_refused("plan -r 2", {}, "root is 2");
  check_refused("plan --sizes 4X", {}, "4X");
  check_refused("plan --transport thunderbolt", {}, "needs to know the cables");
  check_refused("plan --hostfile /absent", {}, "/absent");
  check_refused("plan --hostfile a --simulate mesh", {}, "excludes");
}

TEST_CASE("the plan's C calls refuse bad arguments") {
  boltccl_plan_t plan = nullptr;
  CHECK(boltccl_plan_create(nullptr, 2, 0, nullptr) == BOLTCCL_INVALID_ARGUMENT);
  CHECK(boltccl_plan_create(&plan, 0, 0, nullptr) == BOLTCCL_INVALID_ARGUMENT);
  REQUIRE(boltccl_plan_create(&plan, 2, 0, nullptr) == BOLTCCL_SUCCESS);
  boltccl_plan_link_t link{};
  boltccl_plan_call_t call{};
  CHECK(boltccl_plan_link(plan, 0, 2, &link) == BOLTCCL_INVALID_ARGUMENT);
  CHECK(boltccl_plan_call(plan, nullptr, 8, 0, &call) == BOLTCCL_INVALID_ARGUMENT);
  CHECK(boltccl_plan_call(plan, "reduce", SIZE_MAX, 0, &call) == BOLTCCL_INVALID_ARGUMENT);
  boltccl_plan_destroy(plan);
}
