// Whether ring-test blames exactly the cables that were spoiled. "[full]" runs the long form.
#include <algorithm>
#include <array>
#include <atomic>
#include <future>
#include <numeric>
#include <random>

#include "simulated.hpp"
#include "support/catch.hpp"

namespace boltccl::test {
namespace {

struct Ailment {
  std::string_view fault;  // as a cluster file has it, less the place
  std::string_view health;
  bool at_one_end = false;
  bool has_direction = false;
};

// 200 messages is past the warm-up, 600 is in a later stage, and 50 is within the warm-up.
constexpr auto ailments = std::to_array<Ailment>({
    {R"({"kind": "port_down"})", "dead"},
    {R"({"kind": "unplug", "after": 600})", "dead", true},
    {R"({"kind": "peer_death"})", "dead"},
    {R"({"kind": "peer_death", "after": 200})", "dead", true},
    {R"({"kind": "no_devices"})", "dead", true},
    {R"({"kind": "no_ipv4"})", "dead", true},
    {R"({"kind": "one_way"})", "dead"},
    {R"({"kind": "one_way"})", "one-way", true, true},
    {R"({"kind": "one_way", "after": 200})", "one-way", true, true},
    {R"({"kind": "corrupt_frame", "value": 2000})", "corrupting", true, true},
    {R"({"kind": "corrupt_frame", "value": 2000, "after": 50, "times": 1})", "corrupting", true,
     true},
    {R"({"kind": "corrupt_frame", "value": 2000, "after": 200, "times": 1})", "corrupting", true,
     true},
    {R"({"kind": "lose_frame", "after": 200, "times": 1})", "corrupting", true, true},
    {R"({"kind": "slow", "value": 2})", "slow"},
    {R"({"kind": "slow", "value": 4})", "slow", true, true},
    {R"({"kind": "stall", "value": 4})", "sound"},
    {R"({"kind": "dead_queue_pair", "times": 1})", "sound", true},
    {R"({"kind": "ipv4_at_index_2"})", "sound"},
});

constexpr int cables_in_mesh(int hosts) { return hosts * (hosts - 1) / 2; }

// A mesh, and what must be said of each cable. The simulator and the report number them alike.
struct Scenario {
  explicit Scenario(int hosts) : cluster({{"hosts", hosts}, {"cables", "mesh"}}) {
    for (int host = 0; host < hosts; ++host) {
      for (int peer = host + 1; peer < hosts; ++peer) cables.push_back({host, peer});
    }
    expected.assign(cables.size(), "sound");
  }

  Scenario& spoil(int cable, const Ailment& ailment, int side) {
    Json fault = Json::parse(ailment.fault);
    fault["cable"] = cable;
    if (ailment.at_one_end) fault["host"] = cables[cable][side];
    cluster["faults"].push_back(fault);
    expected[cable] = ailment.health;
    if (ailment.has_direction) expected[cable] += " from " + std::to_string(cables[cable][side]);
    return *this;
  }

  Scenario& cross(int cable, int other) {
    cluster["crossed"].push_back({cable, other});
    expected[cable] = expected[other] = "crossed";
    return *this;
  }

  Json cluster;
  std::vector<std::array<int, 2>> cables;
  Words expected;
};

Words verdicts(const Json& report) {
  Words found;
  for (const Json& link : report.at("links")) {
    found.push_back(link["health"]);
    const Json& ends = link["ends"];
    if (ends[0]["send_at_fault"] == ends[1]["send_at_fault"]) continue;
    found.back() += " from " + ends[ends[0]["send_at_fault"] ? 0 : 1]["rank"].dump();
  }
  return found;
}

// Several run at once, since a faulty cable is mostly waited for, and since that loads the machine.
void check_all(const std::vector<Scenario>& scenarios) {
  std::vector<Examined> results(scenarios.size());
  std::atomic<std::size_t> next = 0;
  std::array<std::future<void>, 4> workers;
  for (auto& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (std::size_t index = next++; index < scenarios.size(); index = next++) {
        results[index] = examine(scenarios[index].cluster, "--timeout 2");
      }
    });
  }
  for (auto& worker : workers) worker.get();

  for (std::size_t index = 0; index < scenarios.size(); ++index) {
    const Words& expected = scenarios[index].expected;
    const Examined& result = results[index];
    INFO(scenarios[index].cluster.dump() << '\n' << result.output << result.errors);
    CHECK(verdicts(result.report) == expected);
    CHECK(result.status == (expected == Words(expected.size(), "sound") ? 0 : 1));
    CHECK_FALSE(contains(result.errors, "the run fails"));  // as it does for a broken rule
  }
}

std::vector<Scenario> seeded_pairs(int count) {
  std::mt19937 random(count);
  const auto below = [&](std::size_t limit) { return static_cast<int>(random() % limit); };
  std::vector<Scenario> scenarios;
  for (int index = 0; index < count; ++index) {
    Scenario& scenario = scenarios.emplace_back(3 + index % 3);
    std::vector<int> cables(scenario.cables.size());
    std::iota(cables.begin(), cables.end(), 0);
    std::ranges::shuffle(cables, random);
    const auto spoil = [&](int cable) {
      const Ailment& ailment = ailments[below(ailments.size())];
      scenario.spoil(cable, ailment, below(2));
    };
    spoil(cables[0]);
    if (index % 4 == 3) {
      scenario.cross(cables[1], cables[2]);
    } else {
      spoil(cables[1]);
    }
  }
  return scenarios;
}

std::vector<Scenario> sound_meshes(int count) {
  std::vector<Scenario> scenarios;
  scenarios.reserve(count);
  for (int index = 0; index < count; ++index) scenarios.emplace_back(2 + index % 4);
  return scenarios;
}

}  // namespace

TEST_CASE("each kind of fault is blamed on its cable") {
  std::vector<Scenario> scenarios;
  for (int index = 0; index < std::ssize(ailments); ++index) {
    const int hosts = 2 + index % 3;
    scenarios.emplace_back(hosts).spoil(index % cables_in_mesh(hosts), ailments[index], index % 2);
  }
  check_all(scenarios);
}

TEST_CASE("a few pairs of faults are told apart") { check_all(seeded_pairs(4)); }

TEST_CASE("a few sound meshes raise no alarm") { check_all(sound_meshes(4)); }

TEST_CASE("every fault on every cable is blamed on it", "[.][full]") {
  std::vector<Scenario> scenarios;
  for (int hosts = 2; hosts <= 5; ++hosts) {
    for (int cable = 0; cable < cables_in_mesh(hosts); ++cable) {
      for (const Ailment& ailment : ailments)
        scenarios.emplace_back(hosts).spoil(cable, ailment, cable % 2);
      for (int other = 0; other < cable; ++other) scenarios.emplace_back(hosts).cross(other, cable);
    }
  }
  check_all(scenarios);
}

TEST_CASE("many pairs of faults are told apart", "[.][full]") { check_all(seeded_pairs(64)); }

TEST_CASE("a hundred sound meshes raise no alarm", "[.][full]") { check_all(sound_meshes(100)); }

}  // namespace boltccl::test
