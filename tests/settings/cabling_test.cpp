#include "settings/cabling.hpp"

#include <boltccl/error.hpp>

#include <unistd.h>

#include <fstream>

#include "support/catch.hpp"

using boltccl::settings::Cabling;
using Names = std::vector<std::string>;

namespace {

template <class Action>
std::string refusal(Action action) {
  try {
    action();
  } catch (const boltccl::Error& error) {
    CHECK(error.code() == BOLTCCL_INVALID_SETTING);
    return error.what();
  }
  return "accepted";
}

}  // namespace

TEST_CASE("a list of hosts without devices has no cables") {
  const auto cabling =
      Cabling::parse(R"([{"ssh": "me@a", "ips": ["192.0.2.1"]}, {"ssh": "b", "rdma": []}])", "f");
  REQUIRE(cabling.size() == 2);
  CHECK(cabling.host(0).ssh == "me@a");
  CHECK(cabling.host(0).ips == Names{"192.0.2.1"});
  CHECK(cabling.devices(1, 0).empty());
  CHECK_FALSE(cabling.has_cables());
}

TEST_CASE("a host's row names its own end of each cable") {
  const auto* text =
      GENERATE(R"([{"ssh": "a", "rdma": [null, "x"]}, {"ssh": "b", "rdma": ["y", null], "z": 1}])",
               R"([[null, "x"], ["y", null]])", "\xEF\xBB\xBF[[[], [\"x\"]],\r\n[\"y\", null]]");
  const auto cabling = Cabling::parse(text, "f");
  CHECK(cabling.devices(0, 1) == Names{"x"});
  CHECK(cabling.devices(1, 0) == Names{"y"});
  CHECK(cabling.has_cables());
}

TEST_CASE("a hostfile with settings and two cables a pair is read from disk") {
  const auto file =
      std::filesystem::temp_directory_path() / ("boltccl-cabling-" + std::to_string(::getpid()));
  std::ofstream(file) << R"({"backend": "jaccl", "envs": ["A=b c"], "hosts": [
      {"ssh": "a", "rdma": [null, ["q", "p"]]}, {"ssh": "b", "rdma": [["r", "s"], null]}]})";
  const auto cabling = Cabling::load(file);
  std::filesystem::remove(file);
  CHECK(cabling.devices(0, 1) == Names{"q", "p"});
  CHECK(cabling.envs() == Names{"A=b c"});
  CHECK(refusal([&] { Cabling::load(file); }) ==
        file.string() + ": cannot read it: No such file or directory");
  CHECK(refusal([] { Cabling::load("/dev/zero"); }).find("longer than") != std::string::npos);
}

TEST_CASE("bad cabling is refused with its source, place and cause") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "not JSON"},
      {"[\n[null,]]", "line 2"},
      {"[]", "no hosts"},
      {"7", "expected a list of hosts"},
      {R"([{"ips": []}])", "entry[0]: expected a host"},
      {R"({"hosts": [{"ssh": "a", "ips": "b"}]})", "hosts[0].ips: expected a list"},
      {R"({"hosts": [{"ssh": "a"}], "envs": ["A"]})", "envs[0]: \"A\" is not of the form"},
      {R"([{"ssh": "a", "ssh": "b"}])", "\"ssh\" appears twice"},
      {R"([[null, 2], ["y", null]])", "entry[0][1]: expected a string, found number"},
      {R"([[null, "x "], ["y", null]])", "holds a space"},
      {R"([["192.0.2.1:5000"], ["192.0.2.2:5000"]])", "is an address"},
      {R"([[null, "x"], ["y"]])", "not square: the row of host 1"},
      {R"([["x"]])", "cable to itself"},
      {R"([{"ssh": "a", "rdma": [null, "x"]}, {"ssh": "b"}])", "one-sided: host 0 (a) names x"},
      {R"([[null, ["x", "z"]], ["y", null]])", "unequal: host 0 names 2 for host 1"},
      {R"([[null, "x", "x"], ["y", null, null], ["y", null, null]])", "host 0 uses x twice"},
      {R"([{"ssh": "a", "rdma": [null, null, "x"]}, {"ssh": "a", "rdma": [null, null, "x"]},
           {"ssh": "b", "rdma": ["y", "z", null]}])",
       "ranks 0 and 1 on a both use x"},
      {std::string(100000, '['), "nested more than"},
      {std::string(Cabling::max_file_bytes + 1, ' '), "longer than the limit"},
  };
  for (const auto& bad : cases) {
    const std::string message = refusal([&] { Cabling::parse(bad.first, "hosts.json"); });
    CAPTURE(message, bad.second);
    CHECK(message.starts_with("hosts.json: "));
    CHECK(message.find(bad.second) != std::string::npos);
  }
}
