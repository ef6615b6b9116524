#include "command/doctor/shape.hpp"
#include "diagnosis.hpp"
#include "support/catch.hpp"

namespace boltccl::test {
namespace {

// In a mesh of three, the cable that these tests spoil.
constexpr const char* spoilt_cable = "mac0 port 2 to mac2 port 1";

void require_only(const doctor::Capture& capture, const std::string& code, const Words& phrases) {
  const Diagnosis found(capture);
  INFO(found.text());
  REQUIRE(found.codes() == Words{code});
  for (const std::string& phrase : phrases) CHECK(contains(found.first(), phrase));
}

TEST_CASE("a sound mesh has no finding, with or without disks and docks") {
  for (int count = 2; count <= 5; ++count) {
    Lab lab = Lab::mesh(count, 6);
    lab.macs[0].ports[6].accessory = "Disk";
    lab.macs[0].ports[6].gbps = 40;
    const Diagnosis found(lab);
    INFO(found.text());
    CHECK(found.findings.empty());
    CHECK(std::ssize(found.cluster.cables()) == count * (count - 1) / 2);
    CHECK(doctor::shape_of(found.cluster) == "full mesh");
    CHECK(contains(found.text(), "Disk on port 6"));
  }
}

TEST_CASE("a bad cable gives one fault, which names both ends and the fix") {
  Lab lab = Lab::mesh(3);
  Socket& near = lab.macs[0].ports[2];
  Socket& far = lab.macs[2].ports[1];
  SECTION("slow") {
    near.gbps = far.gbps = 40;
    near.down = far.down = true;
    require_only(lab.capture(), "slow-cable", {spoilt_cable, "40 Gb/s", "Thunderbolt 5"});
  }
  SECTION("behind a dock, and seen from one end or both") {
    near.accessory = "Big Dock";
    far.blind = GENERATE(false, true);
    require_only(lab.capture(), "behind-dock", {spoilt_cable, "Big Dock", "straight"});
  }
  SECTION("one-sided") {
    near.blind = true;
    require_only(lab.capture(), "one-sided", {spoilt_cable, "mac0 port 2 does not see"});
  }
  SECTION("to its own Mac") {
    lab.join(1, 3, 1, 4);
    require_only(lab.capture(), "self-cable", {"mac1 port 3 to mac1 port 4"});
  }
  SECTION("down") {
    far.down = true;
    require_only(lab.capture(), "port-down", {spoilt_cable, "down at mac2 port 1 (en1)", "replug"});
  }
  SECTION("with no address, by the word of ifconfig or of the device") {
    near.address.clear();
    doctor::Capture capture = lab.capture();
    capture[0].files.erase(GENERATE("ifconfig.txt", "ibv_devinfo.txt"));
    require_only(capture, "no-ipv4", {spoilt_cable, "at mac0 port 2 (en6)", "boltccl setup"});
  }
  SECTION("with an address that its device lacks") {
    doctor::Capture capture = lab.capture();
    near.address.clear();
    capture[0].files["ibv_devinfo.txt"] = lab.capture()[0].files["ibv_devinfo.txt"];
    require_only(capture, "no-ipv4-gid", {spoilt_cable});
  }
  SECTION("with its ends in different subnets") {
    near.address = "10.8.0.1";
    require_only(lab.capture(), "subnet-mismatch", {spoilt_cable, "10.8.0.1/30"});
  }
}

TEST_CASE("the reasons for a Mac to lack RDMA are told apart") {
  Lab lab = Lab::mesh(3);
  Mac& mac = lab.macs[2];
  SECTION("off") {
    mac.rdma = false;
    doctor::Capture capture = lab.capture();
    capture[2].files.erase(GENERATE("rdma_ctl.txt", "ibv_devices.txt"));
    require_only(capture, "rdma-off", {"mac2 has", spoilt_cable, "Recovery"});
  }
  SECTION("off, as only its peers tell") {
    mac.rdma = false;
    doctor::Capture capture = lab.capture();
    capture[2].files.erase("rdma_ctl.txt");
    capture[2].files.erase("ibv_devices.txt");
    require_only(capture, "rdma-seems-off", {"mac2 may", spoilt_cable});
    for (doctor::HostCapture& host : capture) host.files.erase("ibv_devinfo.txt");
    CHECK(Diagnosis(capture).codes().empty());
    CHECK(Diagnosis(capture).codes(doctor::Severity::warning) == Words{"rdma-seems-off"});
  }
  SECTION("Thunderbolt 4, whose cables are not to blame") {
    mac.best_gbps = 40;
    mac.ports[1].gbps = mac.ports[2].gbps = 40;
    if (GENERATE(false, true)) mac.ports = {{1, mac.ports[1]}, {2, mac.ports[2]}};  // none empty
    require_only(lab.capture(), "thunderbolt-4", {spoilt_cable, "will not help", "TCP"});
  }
  SECTION("an old macOS") {
    mac.version = GENERATE("15.7.1", "26.1", "26");
    require_only(lab.capture(), "old-macos", {"macOS " + mac.version, spoilt_cable, "26.2"});
  }
  SECTION("a wedged driver") {
    doctor::Capture capture = lab.capture();
    capture[2].files.erase("ibv_devinfo.txt");
    capture[2].failures["ibv_devinfo.txt"] = doctor::HostCapture::hung;
    require_only(capture, "wedged-driver", {"mac2 has", spoilt_cable, "unplug", "reboot"});
  }
}

TEST_CASE("the bridge is a fault only in a loop") {
  Lab lab = Lab::mesh(2);
  lab.macs[1].bridge = true;
  CHECK(Diagnosis(lab).codes().empty());
  CHECK(Diagnosis(lab).codes(doctor::Severity::note) == Words{"bridge-on"});
  lab.join(0, 3, 1, 4);
  require_only(lab.capture(), "bridge-loop", {"mac0 port 3 to mac1 port 4", "bridge0 down"});

  Lab tailed(4);
  for (int mac = 0; mac < 3; ++mac) tailed.join(mac, 1, (mac + 1) % 3, 2);
  tailed.join(0, 3, 3, 1);
  tailed.macs[3].bridge = true;
  CHECK(Diagnosis(tailed).codes().empty());
  tailed.macs[1].bridge = true;
  require_only(tailed.capture(), "bridge-loop", {"mac1 has"});
}

TEST_CASE("doubtful addresses are warnings") {
  Lab lab = Lab::mesh(2);
  const bool own = GENERATE(false, true);
  for (const int mac : {0, 1}) {
    lab.macs[mac].ports[1].address = (own ? "169.254.0." : "192.168.1.") + std::to_string(mac + 1);
  }
  CHECK(Diagnosis(lab).codes().empty());
  CHECK(Diagnosis(lab).codes(doctor::Severity::warning) ==
        Words{own ? "self-assigned" : "subnet-clash"});
}

TEST_CASE("hosts that are apart, unread or named twice are faults") {
  Lab lab(4);
  lab.join(0, 1, 1, 1);
  lab.join(2, 1, 1, 2);
  require_only(lab.capture(), "no-cable", {"mac3 has", "join mac0 port 3 to mac3 port 1"});

  lab = Lab(4);
  lab.join(0, 1, 1, 1);
  lab.join(2, 1, 3, 1);
  require_only(lab.capture(), "split", {"(mac0, mac1) and (mac2, mac3)", "join mac0 port 2"});

  doctor::Capture capture = Lab::mesh(2).capture();
  capture.push_back({"alias", capture[0].files});
  require_only(capture, "same-mac", {"alias is the same Mac as mac0"});
  capture.pop_back();
  capture[1].files.erase("system_profiler.json");
  require_only(capture, "cables-unknown", {"mac1"});
}

TEST_CASE("a port with no identity still has its cable") {
  Lab lab = Lab::mesh(3);
  lab.macs[0].ports[2].anonymous = true;
  const Diagnosis found(lab);
  CHECK(found.findings.empty());
  CHECK(found.cluster.cables().at(1).text() == spoilt_cable);
}

TEST_CASE("one Mac alone judges its own ends") {
  Lab lab = Lab::mesh(2);
  CHECK(Diagnosis({lab.capture().front()}).codes().empty());
  lab.macs[0].ports[1].gbps = 40;
  require_only({lab.capture().front()}, "slow-cable", {"mac0 port 1 to a Mac15,14"});
  require_only(Lab(1).capture(), "no-cable", {"mac0"});
}

}  // namespace
}  // namespace boltccl::test
