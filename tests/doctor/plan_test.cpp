#include "command/setup/apply.hpp"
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
  SECTION("ssh over the bridge, by any form of address and at either end") {
    std::string& text = capture[0].files["ifconfig.txt"];
    text.insert(text.find('\n') + 1,
                "\tinet6 2001:db8:0:0::A prefixlen 64\n\tinet 10.3.0.1 netmask 0xffffff00\n");
    capture[0].files["ssh_connection.txt"] = "2001:db8::1 50000 2001:db8::b 22\n";
    CHECK(plan_for(capture).hazards.empty());
    for (const std::string address : {"2001:db8::a", "::ffff:10.3.0.1"}) {
      doctor::Capture arriving = capture;
      arriving[0].files["ssh_connection.txt"] = "2001:db8::1 50000 " + address + " 22\n";
      CHECK(contains(plan_for(arriving).hazards.at(0), "mac0 through bridge0,"));
      doctor::Capture leaving = capture;
      leaving[1].files["ssh_connection.txt"] = address + " 50000 2001:db8::1 22\n";
      CHECK(contains(plan_for(leaving).hazards.at(0), "mac1 through bridge0 of mac0"));
    }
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

TEST_CASE("every address of a port counts") {
  const auto add = [](doctor::HostCapture& host, const std::string& address, const char* mask) {
    std::string& text = host.files["ifconfig.txt"];
    text.insert(text.find('\n', text.find("en1: ")) + 1,
                "\tinet " + address + " netmask " + mask + '\n');
    std::string& states = host.files["ibv_devinfo.txt"];
    states.insert(states.find("\t\tGID["), "\t\tGID[  1]:\t::ffff:" + address + '\n');
  };
  doctor::Capture capture = Lab::mesh(2).capture();
  add(capture[0], "169.254.1.1", "0xffff0000");
  SECTION("beside a self-assigned one at one end") {}
  SECTION("at both ends") { add(capture[1], "169.254.1.2", "0xffff0000"); }
  SECTION("by the word of the devices alone") {
    for (doctor::HostCapture& host : capture) host.files.erase("ifconfig.txt");
  }
  const Diagnosis diagnosis(capture);
  CHECK(diagnosis.findings.empty());
  CHECK(contains(diagnosis.json(), R"("address": "10.9.0.1")"));
  CHECK(plan_for(capture).steps.empty());
}

TEST_CASE("the undo covers a command that may have run, and none that did not") {
  const auto [command, tally] = GENERATE(table<std::string, std::string>({
      {"sleep 100", "Ran 1 of 3 commands, and perhaps 1 more"},
      {"exit 255", "Ran 1 of 3 commands, and perhaps 1 more"},  // as ssh does when it is cut off
      {"kill -INT $PPID", "Ran 2 of 3 commands."},
  }));
  std::vector<setup::Step> steps;
  for (const std::string& each : Words{"true", command, "true"}) {
    steps.push_back(
        {setup::Stage::key, "127.0.0.1", "", each, "undo" + std::to_string(steps.size())});
  }
  const setup::Applied applied =
      setup::apply_steps(steps, Seconds(command == "sleep 100" ? 1.5 : 60));
  const std::string account = applied.account(steps.size());
  CAPTURE(account);
  CHECK(applied.failures.size() == 1);
  CHECK(contains(account, tally));
  CHECK(contains(account, "undo0"));
  CHECK(contains(account, "undo1"));
  CHECK_FALSE(contains(account, "undo2"));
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
