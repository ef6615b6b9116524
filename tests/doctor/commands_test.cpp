// The two commands as a user runs them.
#include <filesystem>

#include "diagnosis.hpp"
#include "stand_ins.hpp"
#include "support/catch.hpp"

namespace boltccl::test {
namespace {

constexpr const char* key_file = ".config/boltccl/key";

bool lacks_sshd() {
  if (!StandIns::are_possible()) WARN("skipped: sshd is not installed");
  return !StandIns::are_possible();
}

void require_exit(const Result& result, int status, const std::string& phrase) {
  INFO(result.output << result.errors);
  REQUIRE(result.status == status);
  CHECK(contains(result.output + result.errors, phrase));
}

bool is_private(const std::string& path) {
  using std::filesystem::perms;
  return std::filesystem::status(path).permissions() == (perms::owner_read | perms::owner_write);
}

Lab restarted_mesh(int count) {
  Lab lab = Lab::mesh(count);
  lab.restart();
  return lab;
}

TEST_CASE("doctor gathers over ssh, and a saved capture gives the same report") {
  if (lacks_sshd()) return;
  const StandIns hosts(Lab::mesh(3));
  const Scratch out;
  require_exit(hosts.run("doctor --hosts mac2,mac0,mac1",
                         {"--save", out.path("capture/"), "--json", out.path("live.json"),
                          "--output", out.path("hosts.json")}),
               0, "full mesh (3 hosts, 3 cables)");
  CHECK(std::filesystem::is_empty(hosts.path("mac1", "tmp")));
  CHECK(settings::Cabling::load(out.path("hosts.json")).devices(1, 0) == Words{"rdma_en6"});
  require_exit(invoke("doctor --from", {out.path("capture"), "--json", out.path("saved.json")}), 0,
               "No fault found");
  CHECK(read_file(out.path("saved.json")) == read_file(out.path("live.json")));
  CHECK(contains(read_file(out.path("live.json")), "\"format_version\": 1"));

  Lab moved(3);
  moved.join(0, 1, 1, 1);
  moved.join(0, 4, 2, 1);
  moved.join(1, 2, 2, 2);
  require_exit(StandIns(moved).run("doctor --hostfile", {out.path("hosts.json")}), 1,
               "no longer matches");
}

TEST_CASE("a wedged probe and an unreachable host do not stop the rest") {
  if (lacks_sshd()) return;
  const StandIns hosts(Lab::mesh(2));
  write_text(hosts.path("mac1", "hang-ibv_devinfo"), "");
  const Scratch out;
  const Result result =
      hosts.run("doctor --hosts mac0,mac1,gone --timeout 4 --redact --save", {out.path("capture")});
  require_exit(result, 1, "mac1 has a wedged RDMA driver");
  CHECK(contains(result.output, "gone could not be examined: no such Mac"));
  CHECK(contains(result.output, "rdma_en1 - rdma_en1"));
  require_exit(invoke("doctor --from", {out.path("capture")}), 1, "host1 has a wedged RDMA driver");
}

TEST_CASE("doctor and setup take a plain list of hosts, whatever its slots") {
  if (lacks_sshd()) return;
  const StandIns hosts(Lab::mesh(3));
  const std::string list = hosts.path("mac0", "list");
  write_text(list, "# mine\r\nmac1 slots=300\r\nmac2:2\r\nmac0\r\nmac1\r\n");
  require_exit(hosts.run("doctor --hostfile", {list}), 0, "full mesh (3 hosts, 3 cables)");
  require_exit(hosts.run("setup --hostfile", {list}), 0, "make a job key");
  write_text(list, "mac0\nmac1 mac2\n");
  require_exit(hosts.run("doctor --hostfile", {list}), 2, "line 2");
}

TEST_CASE("with no flag doctor looks at this machine") {
  const Result result = invoke("doctor");
  CHECK(result.status <= 1);
  CHECK(contains(result.output, "127.0.0.1 "));
  CHECK(!contains(result.output, "unreachable"));
}

TEST_CASE("setup changes nothing unasked, applies once, and can be undone") {
  if (lacks_sshd()) return;
  const StandIns hosts(restarted_mesh(3));
  const std::string flags = " --hosts 127.0.0.1,mac1,mac2";
  const std::string before = read_file(hosts.path("mac1", "interfaces/en1"));
  const Result printed = hosts.run("setup" + flags);
  require_exit(printed, 0, "sudo ifconfig bridge0 down");
  CHECK(!contains(read_file(hosts.path("mac1", "log")), "sudo"));
  CHECK(!std::filesystem::exists(hosts.path("mac0", key_file)));

  const Result applied = hosts.run("setup --apply" + flags);
  require_exit(applied, 0, "Ran 12 of 12");
  const std::string key = read_file(hosts.path("mac0", key_file));
  CHECK(key.size() == 64);
  CHECK(!contains(applied.output + applied.errors, key));
  for (const char* mac : {"mac0", "mac1", "mac2"}) {
    CHECK(read_file(hosts.path(mac, key_file)) == key);
    CHECK(is_private(hosts.path(mac, key_file)));
  }
  require_exit(hosts.run("doctor" + flags), 0, "No fault found");

  std::string mac;
  for (const std::string& line : split(applied.output, '\n')) {
    if (line.starts_with("## To undo")) mac = contains(line, "on mac") ? line.substr(15) : "mac0";
    if (!mac.empty() && line.starts_with("#   ")) hosts.type(mac, line.substr(4));
  }
  CHECK(read_file(hosts.path("mac1", "interfaces/en1")) == before);
  CHECK(hosts.run("setup" + flags).output == printed.output);
}

TEST_CASE("the printed commands share a key, and keep the one that they replace") {
  if (lacks_sshd()) return;
  const StandIns hosts(Lab::mesh(2));
  write_text(hosts.path("mac0", key_file), "any 'text' will $do\n");
  write_text(hosts.path("mac1", key_file), "another");
  const Result printed = hosts.run("setup --hosts mac0,mac1");
  CHECK(!contains(printed.output, "will $do"));
  hosts.type("mac0", printed.output);
  CHECK(read_file(hosts.path("mac1", key_file)) == "any 'text' will $do\n");
  CHECK(read_file(hosts.path("mac1", key_file) + ".old") == "another");
  require_exit(hosts.run("setup --apply --hosts mac0,mac1"), 0, "No command is needed");
}

TEST_CASE("setup --apply stops when it cannot finish") {
  if (lacks_sshd()) return;
  const StandIns hosts(restarted_mesh(2));
  SECTION("before any change, if sudo wants a password or a host is away") {
    write_text(hosts.path("mac1", "password"), "");
    require_exit(hosts.run("setup --apply --hosts mac0,mac1"), 1, "cannot use sudo on mac1");
    require_exit(hosts.run("setup --apply --hosts mac0,gone"), 1, "gone is unreachable");
    CHECK(!contains(read_file(hosts.path("mac0", "log")), "down"));
  }
  SECTION("at a failing command, with the undo of what ran") {
    write_text(hosts.path("mac1", "broken-en1"), "");
    const Result result = hosts.run("setup --apply --hosts mac0,mac1");
    require_exit(result, 1, "failed on mac1: ifconfig: ioctl failed");
    CHECK(contains(result.output, "inet 10.77.0.1 -alias"));
    CHECK(!contains(result.output, "inet 10.77.0.2 -alias"));
  }
}

TEST_CASE("wrong usage and input are refused with their cause") {
  const Scratch out;
  const std::string capture = out.path("capture");
  doctor::save_capture(Lab::mesh(2).capture(), capture);
  require_exit(invoke("doctor --hosts=-v"), 2, "is not a host");
  require_exit(invoke("doctor --hosts 127.0.0.1,127.0.0.1"), 2, "twice");
  require_exit(invoke("doctor --timeout 0"), 2, "--timeout");
  require_exit(invoke("doctor --redact"), 2, "--save");
  require_exit(invoke("doctor --from", {""}), 2, "--from");
  require_exit(invoke("doctor --from", {out.path("none")}), 2, "cannot read the capture");
  require_exit(invoke("doctor --from", {out.path()}), 2, "is not a capture");
  require_exit(invoke("doctor --save", {capture}), 2, "in use");
  require_exit(invoke("doctor --output", {out.path("none/hosts.json")}), 2, "cannot write");
  require_exit(invoke("setup --apply --from", {capture}), 2, "not --from");
  require_exit(invoke("setup --subnet 10.0.0.0/31 --from", {capture}), 2, "--subnet");

  write_text(out.path("hosts.json"), "old");
  std::filesystem::remove(capture + "/mac1/hardware_ports.txt");
  require_exit(invoke("doctor --from", {capture, "--output", out.path("hosts.json")}), 1,
               "the RDMA device of mac1 port 1 is unknown");
  CHECK(read_file(out.path("hosts.json")) == "old");

  std::filesystem::resize_file(capture + "/mac1/system_profiler.json", 500);
  require_exit(invoke("doctor --from", {capture}), 2, "mac1/system_profiler.json: it is not JSON");
}

}  // namespace
}  // namespace boltccl::test
