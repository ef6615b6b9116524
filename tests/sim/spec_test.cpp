#include "end.hpp"
#include "platform/inherited_file.hpp"
#include "support/catch.hpp"

#include <boltccl/error.hpp>

namespace boltccl::sim::test {
namespace {

Spec spec_from(std::string_view text) { return read_spec(platform::InheritedFile(text).path()); }

std::string refusal_of(std::string_view text) {
  try {
    const Cluster cluster(spec_from(text));
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace

TEST_CASE("each host numbers its own devices, and sees only those") {
  Cluster cluster(ring(4));
  CHECK(cluster.device_matrix() == R"([[null,"rdma_en2",null,"rdma_en3"],)"
                                   R"(["rdma_en2",null,"rdma_en3",null],)"
                                   R"([null,"rdma_en2",null,"rdma_en3"],)"
                                   R"(["rdma_en3",null,"rdma_en2",null]])");
  cluster.enter(2);
  CHECK(device_names() == std::vector<std::string>{"rdma_en2", "rdma_en3"});
  CHECK_THROWS_AS(cluster.environment(all), Error);
  CHECK_THROWS_AS(cluster.environment(4), Error);
}

TEST_CASE("without a cluster there is no device list") {
  {
    const Entered gone;
  }
  CHECK(ibv_get_device_list(nullptr) == nullptr);
}

TEST_CASE("a device matrix is plain cabling, and keeps its names") {
  const std::string matrix = R"([[null,["rdma_en5","rdma_en3"]],[["rdma_en2","rdma_en7"],null]])";
  CHECK(Cluster(spec_from(matrix)).device_matrix() == matrix);
  const Spec hostfile = spec_from(R"({"hosts": [{"ssh": "a", "rdma": [null, "rdma_en4"]},
                                                {"ssh": "b", "rdma": ["rdma_en6", null]}]})");
  REQUIRE(hostfile.cables.size() == 1);
  CHECK(hostfile.cables[0].devices[1] == "rdma_en6");
}

TEST_CASE("a file describes cables, faults and timing") {
  const Spec spec = spec_from(R"({
    "hosts": 3, "profile": "27-one", "slow_down": 50, "post_cost_us": 0.4, "round_depths": true,
    "cables": [{"hosts": [0, 1]}, {"hosts": [2, 1], "latency_us": [3, 9], "gigabytes_per_second": 4}],
    "faults": [{"kind": "stall", "cable": 1, "host": 2, "after": 5, "times": 6, "value": 4}],
    "crossed": [[0, 1]]})");
  CHECK(spec.profile == Profile::macos27_one);
  CHECK(spec.slow_down == 50);
  CHECK(spec.post_cost_us == 0.4);
  CHECK(spec.round_depths.value());
  CHECK(spec.cables.at(0).wires[1].latency_us == 6);
  CHECK(spec.cables.at(1).wires[1].latency_us == 9);
  CHECK(spec.cables.at(1).wires[1].gigabytes_per_second == 4);
  const Fault fault = spec.faults.at(0);
  CHECK((fault.kind == FaultKind::stall && fault.cable == 1 && fault.host == 2));
  CHECK((fault.after == 5 && fault.times == 6 && fault.value == 4));
  CHECK(spec.crossed.size() == 1);
  CHECK(spec_from(R"({"hosts": 5, "cables": "ring", "cables_per_pair": 2})").cables.size() == 10);
}

TEST_CASE("a bad file is refused with the place and the cause") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"{", "not JSON"},
      {R"({"cables": "mesh"})", "lacks \"hosts\""},
      {R"({"hosts": 2.5, "cables": "mesh"})", "cluster.hosts: expected a whole number"},
      {R"({"hosts": 2000000000, "cables": "mesh"})", "the number of hosts is 2000000000"},
      {R"({"hosts": 20, "cables": "mesh"})", "the number of cables is 190"},
      {R"({"hosts": 2, "cables": "star"})", R"(expected "mesh", "ring" or a list)"},
      {R"({"hosts": 2, "cables": "mesh", "slowdown": 2})", "unknown key \"slowdown\""},
      {R"({"hosts": 2, "cables": "mesh", "profile": "28"})", "no profile \"28\""},
      {R"({"hosts": 2, "cables": "mesh", "delay": false, "slow_down": 2})", "without delay"},
      {R"({"hosts": 2, "cables": "mesh", "crossed": [[0, 1]]})", "a crossed cable is 1"},
      {R"({"hosts": 2, "cables": [{"hosts": [0, 2]}]})", "a host of cable 0 is 2"},
      {R"({"hosts": 2, "cables": [{"hosts": [1, 1]}]})", "joins host 1 to itself"},
      {R"({"hosts": 2, "cables": [{"hosts": [1]}]})", "cables[0].hosts: expected a list of two"},
      {R"({"hosts": 2, "cables": [{"hosts": [0, 1], "gigabytes_per_second": 0}]})", "the rate"},
      {R"({"hosts": 2, "cables": [{"hosts": [0, 1], "devices": ["x", "y"]},
                                  {"hosts": [0, 1], "devices": ["z", "y"]}]})",
       "host 1 reuses the device name y"},
      {R"({"hosts": 2, "cables": "mesh", "faults": [{"kind": "fire"}]})", "no fault \"fire\""},
      {R"({"hosts": 2, "cables": "mesh", "faults": [{"kind": "slow"}]})", "the value of slow is 0"},
      {R"({"hosts": 3, "cables": "mesh", "faults": [{"kind": "unplug", "cable": 0, "host": 2}]})",
       "names no cable end"},
  }));
  const std::string refusal = refusal_of(text);
  CAPTURE(text, refusal);
  CHECK(refusal.find(cause) != std::string::npos);
}

}  // namespace boltccl::sim::test
