#include <random>
#include <set>

#include "command/doctor/shape.hpp"
#include "diagnosis.hpp"
#include "support/catch.hpp"

namespace boltccl::test {
namespace {

settings::Cabling hostfile_of(const Lab& lab) {
  const doctor::Hostfile file = doctor::make_hostfile(doctor::Cluster(lab.capture()), {});
  return settings::Cabling::parse(doctor::json_text(file), "written");
}

Lab random_lab(std::mt19937& random) {
  const int count = 2 + static_cast<int>(random() % 4);
  Lab lab(count, 6);
  for (int attempt = 0; attempt < 3 * count; ++attempt) {
    const int a = static_cast<int>(random() % count);
    const int b = static_cast<int>(random() % count);
    const int a_port = 1 + static_cast<int>(random() % 6);
    const int b_port = 1 + static_cast<int>(random() % 6);
    if (a != b && lab.macs[a].ports[a_port].peer < 0 && lab.macs[b].ports[b_port].peer < 0) {
      lab.join(a, a_port, b, b_port);
    }
  }
  return lab;
}

TEST_CASE("the hostfile of any cabling pairs the two ends of every cable") {
  std::mt19937 random(6);
  for (int round = 0; round < 40; ++round) {
    const Lab lab = random_lab(random);
    std::multiset<Words> laid;
    for (const Mac& mac : lab.macs) {
      for (const auto& [number, socket] : mac.ports) {
        if (socket.peer < 0) continue;
        laid.insert({mac.name, "rdma_" + Lab::interface_of(number), lab.macs[socket.peer].name,
                     "rdma_" + Lab::interface_of(socket.peer_port)});
      }
    }
    const settings::Cabling file = hostfile_of(lab);
    std::multiset<Words> listed;
    for (int a = 0; a < file.size(); ++a) {
      for (int b = 0; b < file.size(); ++b) {
        for (std::size_t cable = 0; cable < file.devices(a, b).size(); ++cable) {
          listed.insert({file.host(a).ssh, file.devices(a, b)[cable], file.host(b).ssh,
                         file.devices(b, a)[cable]});
        }
      }
    }
    REQUIRE(listed == laid);
    doctor::Findings findings;
    doctor::compare_hostfile(doctor::Cluster(lab.capture()), file, "written", findings);
    REQUIRE(findings.empty());
  }
}

TEST_CASE("a ring is named, written in its order, and can be completed") {
  Lab lab(4);
  lab.join(0, 1, 2, 2);
  lab.join(2, 1, 1, 2);
  lab.join(1, 1, 3, 2);
  CHECK(doctor::shape_of(Diagnosis(lab).cluster) == "other");
  CHECK(Diagnosis(lab).findings.empty());
  CHECK(doctor::make_hostfile(Diagnosis(lab).cluster, {}).backend == "ring");

  lab.join(3, 1, 0, 2);
  lab.macs[0].ports[3].accessory = "Disk";
  const Diagnosis ring(lab);
  CHECK(doctor::shape_of(ring.cluster) == "ring");
  CHECK(contains(ring.text(), "join mac0 port 4 to mac1 port 3"));
  CHECK(contains(ring.text(), "\n  1───────┼───────2       │        80 Gb/s  rdma_en1 - rdma_en6"));
  const doctor::Hostfile file = doctor::make_hostfile(ring.cluster, {});
  CHECK(file.backend == "jaccl-ring");
  CHECK(file.hosts[1].ssh == "mac2");
  CHECK(file.hosts[1].ips == Words{"192.168.1.12"});

  for (const doctor::MissingCable& cable : doctor::missing_cables(ring.cluster)) {
    lab.join(cable.a.host->index, static_cast<int>(cable.a.port->number), cable.b.host->index,
             static_cast<int>(cable.b.port->number));
  }
  CHECK(doctor::shape_of(Diagnosis(lab).cluster) == "full mesh");
  CHECK(doctor::make_hostfile(Diagnosis(lab).cluster, {}).backend == "jaccl");
}

TEST_CASE("a mesh that lacks ports says what holds them") {
  Lab lab(3, 2);
  lab.join(0, 1, 1, 1);
  lab.join(1, 2, 2, 1);
  lab.macs[2].ports[2].accessory = "Disk";
  CHECK(contains(Diagnosis(lab).text(), "mac2 has no free port left (port 2 holds Disk)"));
}

TEST_CASE("a hostfile leaves out a cable that RDMA cannot use") {
  Lab lab = Lab::mesh(3);
  lab.macs[0].ports[2].gbps = 40;
  CHECK(hostfile_of(lab).devices(0, 2).empty());
  CHECK(hostfile_of(lab).devices(0, 1) == Words{"rdma_en1"});
}

TEST_CASE("a hostfile no longer matches when two cables are crossed") {
  Lab lab = Lab::mesh(2);
  lab.join(0, 2, 1, 2);
  const settings::Cabling file = hostfile_of(lab);
  lab.join(0, 1, 1, 2);
  lab.join(0, 2, 1, 1);
  Diagnosis found(lab);
  doctor::compare_hostfile(found.cluster, file, "hosts.json", found.findings);
  CHECK(found.codes() == Words{"stale-hostfile", "stale-hostfile"});
  CHECK(contains(found.first(), "joins mac0 port 1 (rdma_en1) to mac1 port 1 (rdma_en1)"));
  CHECK(contains(found.first(), "a cable runs from mac0 port 1 to mac1 port 2"));
}

std::string with_each(const std::string& text, char letter, const std::string& replacement) {
  std::string result;
  for (const char one : text) result += one == letter ? replacement : std::string(1, one);
  return result;
}

TEST_CASE("outputs mean the same however they were saved") {
  Lab lab = Lab::mesh(3);
  lab.macs[0].bridge = true;
  lab.macs[1].ports[1].address.clear();
  const int way = GENERATE(range(0, 5));
  doctor::Capture capture = lab.capture();
  for (doctor::HostCapture& host : capture) {
    for (auto& [file, text] : host.files) {
      const Words ways = {with_each(text, '\n', "\r\n"), "\ufeff" + text,
                          "me@studio {main} % a command\n" + text + "me@studio ~ % ",
                          with_each(text, '\t', "    "), with_each(text, ' ', "\u00a0")};
      text = ways[way];
    }
  }
  CHECK(Diagnosis(capture).json() == Diagnosis(lab).json());
}

TEST_CASE("a missing or unreadable file is a stated gap, not a fault") {
  const std::string file =
      GENERATE("hardware_ports.txt", "ibv_devinfo.txt", "ifconfig.txt", "sw_vers.txt");
  doctor::Capture capture = Lab::mesh(3).capture();
  capture[0].files.erase(file);
  capture[1].files[file] = "zsh: command not found\n";
  const Diagnosis found(capture);
  CHECK(found.findings.empty());
  CHECK(found.cluster.hosts()[0].gaps.at(0).file == file);
  CHECK(contains(found.cluster.hosts()[1].gaps.at(0).cause, "not the output of"));
  CHECK(contains(found.text(), "No fault in what is known"));
}

TEST_CASE("redaction removes names and identifiers, and keeps the diagnosis") {
  Lab lab = Lab::mesh(4);
  lab.macs[0].ports[1].address = "10.8.0.1";
  lab.macs[2].ports[3].address = "192.168.1.1";
  lab.macs[3].ports[3].address = "192.168.1.2";
  doctor::Capture capture = lab.capture();
  capture[0].files["sw_vers.txt"].insert(0, "mac0:~ me$ sw_vers\n");
  capture[1].failures["routes.txt"] = "failed: mac1 has none";
  const doctor::Capture hidden = doctor::redacted(capture);
  for (const doctor::HostCapture& host : hidden) {
    std::string all = host.name;
    for (const auto& [file, text] : host.files) all += doctor::lower_case(text);
    for (const auto& [file, cause] : host.failures) all += cause;
    for (const char* secret : {"mac0", "mac1 ", "5ec2", "5e:c2", "192.168.1.", "10.9.0.", "me$"}) {
      INFO(secret);
      CHECK(!contains(all, secret));
    }
  }
  CHECK(Diagnosis(hidden).cluster.cables().size() == 6);
  CHECK(Diagnosis(hidden).codes() == Words{"subnet-mismatch"});
  CHECK(Diagnosis(hidden).codes(doctor::Severity::warning) == Words{"subnet-clash"});
}

}  // namespace
}  // namespace boltccl::test
