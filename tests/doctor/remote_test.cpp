#include <fmt/core.h>

#include <random>

#include "command/remote/parallel.hpp"
#include "command/remote/shell.hpp"
#include "platform/fail.hpp"
#include "support/catch.hpp"

namespace boltccl::test {
namespace {

namespace remote = command::remote;

TEST_CASE("quoted text stays text through a login shell and sh") {
  const std::string shell = GENERATE("sh", "bash", "zsh", "fish");
  constexpr std::string_view letters = "a '\"\\$`!*?~#;&|<>(){}[]=%\n\t";
  std::mt19937 random(1);
  std::string script = "printf '<%s>'";
  std::string expected;
  for (std::size_t word = 0; word < 200; ++word) {
    std::string text(word % 7, ' ');
    for (char& letter : text) letter = letters[random() % letters.size()];
    script += ' ' + remote::quote(text);
    expected += fmt::format("<{}>", text);
  }
  const Seconds limit(60);
  const std::string login = remote::command_line("studio", script).back();
  if (remote::run_on_hosts({{"127.0.0.1", "command -v " + shell}}, limit)[0].status != 0) {
    WARN("skipped: " << shell << " is not installed");
    return;
  }
  CHECK(remote::run_on_hosts({{"127.0.0.1", shell + " -c " + remote::quote(login)}}, limit)[0]
            .output == expected);
}

TEST_CASE("a host name cannot become an option or a command") {
  for (const char* host : {"", "-v", "me@-v", "me@", "a b", "a;b", "$(a)", "a\nb", "../a", ".."}) {
    CHECK_THROWS_AS(remote::command_line(host, "true"), Error);
  }
  const std::vector<std::string> line = remote::command_line("me@fe80::1%en0", "true");
  CHECK(line.at(line.size() - 3) == "--");
}

TEST_CASE("a script that hangs or floods is ended, and the others are unharmed") {
  const auto outcomes = remote::run_on_hosts({{"127.0.0.1", "sleep 1000"},
                                              {"127.0.0.1", "yes"},
                                              {"127.0.0.1", "cat; echo why >&2; exit 3", "fed"}},
                                             Seconds(3));
  CHECK(outcomes[0].cause() == "it did not finish in time");
  CHECK(!outcomes[1].status);
  CHECK(outcomes[1].output.size() < 2 * remote::most_output_bytes);
  CHECK(outcomes[2].status == 3);
  CHECK(outcomes[2].output == "fed");
  CHECK(outcomes[2].cause() == "why");
}

}  // namespace
}  // namespace boltccl::test
