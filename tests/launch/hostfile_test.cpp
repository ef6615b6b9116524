#include "command/launch/hostfile.hpp"

#include <fmt/ranges.h>

#include "platform/fail.hpp"
#include "sshd.hpp"
#include "support/catch.hpp"

namespace boltccl::test {
namespace {

command::Hostfile hostfile_of(const std::string& text, int ranks = 0) {
  const Scratch scratch;
  write_text(scratch.path("hosts"), text);
  return command::read_hostfile(scratch.path("hosts"),
                                ranks > 0 ? std::optional(ranks) : std::nullopt);
}

TEST_CASE("every form of hostfile places the ranks, and names the coordinator") {
  const auto [text, ranks, expected] = GENERATE(table<std::string, int, std::string>({
      {R"([{"ssh": "me@a"}, {"ssh": "b", "ips": ["10.0.0.2"]}])", 0, "a: me@a 0; b 1;"},
      {R"([{"ssh": "a", "ips": ["10.0.0.1", "10.1.0.1"], "rdma": [null, "rdma_en2"]},
           {"ssh": "b", "rdma": ["rdma_en3", null]}])",
       0, "10.0.0.1: a 0; b 1;"},
      {"\xEF\xBB\xBF{\"hosts\": [{\"ssh\": \"a\"}, {\"ssh\": \"b\"}, {\"ssh\": \"c\"}]}", 2,
       "a: a 0; b 1;"},
      {"a\nb\na", 0, "a: a 0,2; b 1;"},
      {"a # old Mac OS\rb\r", 0, "a: a 0; b 1;"},
      {"a\nb\n", 5, "a: a 0,1,2; b 3,4;"},
      {"\xEF\xBB\xBF# ours\r\n\r\na slots=2 # big\r\n\tb:2\r\nfd00::1\r\n", 0,
       "a: a 0,1; b 2,3; fd00::1 4;"},
      {"a slots = 2 max_slots=8\nb max-slots=4\nc", 3, "a: a 0,1; b 2;"},
      {"localhost slots=2000000000", 2, "127.0.0.1: 127.0.0.1 0,1;"},
  }));
  const command::Hostfile file = hostfile_of(text, ranks);
  std::string found = file.coordinator + ':';
  for (const auto& host : file.hosts) {
    found += fmt::format(" {} {};", host.ssh, fmt::join(host.ranks, ","));
  }
  CHECK(found == expected);
}

TEST_CASE("a bad hostfile is refused with its name, the place and the cause") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"# none\n", "hosts: it lists no hosts"},
      {"a\n\nb slots=0", "hosts: line 3: '0' is not a number of slots"},
      {"a:two", "hosts: line 1: 'two' is not a number"},
      {"a b", "hosts: line 1: expected slots=N after the host, found 'b'"},
      {"a:2 slots=3", "hosts: line 1: slots is given twice"},
      {"a\n-v", "hosts: line 2: '-v' is not a host"},
      {std::string("a\0\n\0", 4), "hosts: it is not text in UTF-8"},
      {"a slots=257", "hosts has room for more than the limit of 256 ranks"},
      {R"([{"ssh": "a"}, {"ssh": "b;c"}])", "hosts: entry 1: 'b;c' is not a host"},
      {R"([[null, "rdma_en2"], ["rdma_en2", null]])", "hosts: entry 0 is a row of devices"},
      {"[\n{\"ssh\": }]", "line 2"},
  }));
  std::string message;
  try {
    hostfile_of(text);
  } catch (const Error& error) {
    message = error.what();
  }
  CAPTURE(message);
  CHECK(contains(message, cause));
}

TEST_CASE("wrong launch flags are refused before any host is reached") {
  const Scratch scratch;
  const std::string hostfile = "--hostfile " + scratch.path("hosts");
  write_text(scratch.path("hosts"), "127.0.0.1 slots=2");
  for (const auto& [flags, cause] : std::map<std::string, std::string>{
           {hostfile + " -n 3", "has room for 2 ranks, but 3 were asked for"},
           {hostfile + ".none", "hosts.none: cannot read it"},
           {hostfile + " --simulate mesh", "excludes"},
           {"--remote-command boltccl", "requires --hostfile"},
           {"--env =1", "--env takes NAME or NAME=VALUE"},
           {"--env NO_SUCH_NAME", "it is not set here"},
           {"--env BOLTCCL_RANK=1", "the launcher does"},
           {"--cwd " + scratch.path("none"), "cannot enter the directory"}}) {
    const Result result = invoke("run " + flags + " -- true");
    CAPTURE(flags, result.errors);
    CHECK(result.status == 2);
    CHECK(contains(result.errors, cause));
  }
}

}  // namespace
}  // namespace boltccl::test
