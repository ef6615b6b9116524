#include "command/setup/key.hpp"
#include "diagnosis.hpp"
#include "platform/fail.hpp"
#include "support/catch.hpp"

namespace boltccl::test {
namespace {

namespace setup = command::setup;

setup::Plan plan_for(const doctor::Capture& capture, const char* pool = "") {
  setup::Plan plan;
  setup::plan_network(doctor::Cluster(capture), doctor::Network::parse(pool), plan);
  return plan;
}

Words commands_in(const setup::Plan& plan) {
  Words commands;
  for (const setup::Step& step : plan.steps) commands.push_back(step.host + ": " + step.command);
  return commands;
}

TEST_CASE("sound links, and a harmless bridge, are left alone") {
  CHECK(plan_for(Lab::mesh(4).capture()).steps.empty());
  Lab pair = Lab::mesh(2);
  pair.macs[0].bridge = true;
  CHECK(plan_for(pair.capture()).steps.empty());
}

TEST_CASE("a port that lost its address gets it back, and its peer is not touched") {
  Lab lab = Lab::mesh(3);
  lab.macs[2].ports[1].address.clear();
  CHECK(commands_in(plan_for(lab.capture())) ==
        Words{"mac2: ifconfig en1 inet 10.9.1.2 netmask 255.255.255.252"});
}

TEST_CASE("ends that do not match get a new subnet, and the undo restores the old") {
  Lab lab = Lab::mesh(2);
  lab.macs[0].ports[1].address = "10.77.0.9";
  lab.macs[0].ports[1].mask = "0xffffff00";
  const setup::Plan plan = plan_for(lab.capture());
  CHECK(commands_in(plan) == Words{"mac0: ifconfig en1 inet 10.77.1.1 netmask 255.255.255.252",
                                   "mac1: ifconfig en1 inet 10.77.1.2 netmask 255.255.255.252"});
  CHECK(plan.steps[0].undo == "ifconfig en1 inet 10.77.0.9 netmask 255.255.255.0");
}

TEST_CASE("new subnets avoid every host's networks and routes") {
  Lab lab = Lab::mesh(3);
  lab.restart();
  lab.macs[2].lan = "10.1.2.3";
  lab.macs[2].lan_mask = "0xff000000";
  doctor::Capture capture = lab.capture();
  capture[1].files["routes.txt"] =
      "default 10.0.0.1 UG\n0/1 utun3\n128.0/1 utun3\n172.29/17 utun3\n";
  const Words commands = commands_in(plan_for(capture));
  REQUIRE(commands.size() == 9);
  CHECK(commands[0] == "mac0: ifconfig bridge0 down");
  CHECK(commands[3] == "mac0: ifconfig en1 inet 172.29.128.1 netmask 255.255.255.252");
  CHECK(commands[8] == "mac2: ifconfig en6 inet 172.29.128.10 netmask 255.255.255.252");
  CHECK(contains(commands_in(plan_for(capture, "172.20.0.0/28"))[8], "172.20.0.10 "));
  CHECK_THROWS_AS(plan_for(capture, "172.20.0.0/29"), Error);
  CHECK_THROWS_AS(plan_for(capture, "192.168.1.0/24"), Error);
}

TEST_CASE("a plan says what it cannot know, and what would cut ssh off") {
  Lab lab = Lab::mesh(2);
  lab.restart();
  doctor::Capture capture = lab.capture();
  SECTION("ssh over the bridge") {
    std::string& text = capture[0].files["ifconfig.txt"];
    text.insert(text.find('\n') + 1, "\tinet 169.254.3.4 netmask 0xffff0000\n");
    CHECK(plan_for(capture).hazards.empty());
    capture[0].files["ssh_connection.txt"] = "169.254.9.9 50000 169.254.3.4 22\n";
    CHECK(contains(plan_for(capture).hazards.at(0), "mac0 through bridge0"));
    capture[0].files["ssh_connection.txt"] = "fe80::1%bridge0 50000 fe80::2%bridge0 22\n";
    CHECK(contains(plan_for(capture).hazards.at(0), "mac0 through bridge0"));
  }
  SECTION("an interface name that is no name") {
    capture[1].files["hardware_ports.txt"] = "Hardware Port: Thunderbolt 1\nDevice: en1;true\n";
    CHECK(contains(plan_for(capture).obstacles.at(0), "mac1 port 1"));
  }
  SECTION("no ifconfig") {
    capture[1].files.erase("ifconfig.txt");
    CHECK(contains(plan_for(capture).assumptions.at(0), "mac1"));
  }
}

TEST_CASE("a name in a comment cannot run when the script is pasted") {
  CHECK(setup::comment("a`b`$(c);d\ne") == "# abc,d e\n");
}

TEST_CASE("the key that most hosts have is the one to spread") {
  setup::Plan plan;
  setup::plan_keys({{"a", "odd"}, {"b", "common"}, {"c", "common", false}, {"d"}}, plan);
  REQUIRE(plan.steps.size() == 3);
  CHECK(contains(plan.steps[0].purpose, "from b to a, keeping"));
  CHECK(commands_in(plan)[1] == "c: chmod 600 ~/.config/boltccl/key");
  CHECK(plan.steps[2].key_from == "b");
  CHECK(!contains(setup::script_of(plan.steps), "common"));
}

}  // namespace
}  // namespace boltccl::test
