// ring-test on simulated cables, between hosts whose commands tell of their ports.
#include <fmt/format.h>

#include "stand_ins.hpp"
#include "support/catch.hpp"

namespace boltccl::test {
namespace {

// The hostfile joins port 1 of mac0 to port 1 of mac1, and port 2 to port 2.
Result ring_test_in(const Lab& lab, const std::string& faults = "") {
  const StandIns hosts(lab);
  const std::string cluster = hosts.path("mac0", "cluster.json");
  write_text(cluster, fmt::format(R"({{"hosts": 2, "faults": [{}], "cables": [
      {{"hosts": [0, 1], "devices": ["rdma_en1", "rdma_en1"]}},
      {{"hosts": [0, 1], "devices": ["rdma_en6", "rdma_en6"]}}]}})",
                                  faults));
  const char* as_a_mac = R"(unset BOLTCCL_SIM_SLOW_DOWN; BOLTCCL_HOST=mac$BOLTCCL_RANK
      MAC=$MAC/../$BOLTCCL_HOST; exec "$0" ring-test)";
  return hosts.run("run --simulate", {cluster, "sh", "-c", as_a_mac, BOLTCCL_COMMAND});
}

TEST_CASE("ring-test knows the ports as doctor does") {
  if (!StandIns::are_possible()) {
    WARN("skipped: sshd is not installed");
    return;
  }
  Lab lab(2);
  lab.join(0, 1, 1, 1);
  lab.join(0, 2, 1, 2);
  Result result;
  std::string expected;
  SECTION("by number") {
    result = ring_test_in(lab, R"({"kind": "port_down"})");
    expected = "DEAD mac0 port 2 (rdma_en6) to mac1 port 2 (rdma_en6)";
  }
  SECTION("when they are crossed, and no pair of ends can talk") {
    lab.join(0, 1, 1, 2);
    lab.join(0, 2, 1, 1);
    result = ring_test_in(lab, R"({"kind": "port_down"})");
    expected =
        "CROSSED mac0 port 1 (rdma_en1) to mac1 port 1 (rdma_en1): mac0 port 1 (rdma_en1) leads to "
        "mac1 port 2";
  }
  SECTION("when the bridge is on in a loop, and then it sends nothing") {
    lab.macs[1].bridge = true;
    result = ring_test_in(lab);
    expected = "sudo ifconfig bridge0 down";
    CHECK(contains(result.output, "BRIDGE-LOOP mac1"));
    CHECK(contains(result.output, "0.00 GB checked"));
  }
  INFO(result.output << result.errors);
  CHECK(result.status == 1);
  CHECK(contains(result.output, expected));
}

}  // namespace
}  // namespace boltccl::test
