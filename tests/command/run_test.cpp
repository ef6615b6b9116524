#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <set>

#include "invocation.hpp"
#include "platform/placement.hpp"
#include "support/catch.hpp"

namespace boltccl::test {
namespace {

using platform::Descriptor;

Result shell(const std::string& flags, const std::string& script, const Setting& setting = {}) {
  return invoke("run " + flags + " -- sh -c", {script}, setting);
}

Words sorted_lines(const std::string& text) {
  Words lines = split(text, '\n');
  std::ranges::sort(lines);
  return lines;
}

TEST_CASE("each rank gets its number, and the job's settings") {
  const Result result =
      shell("-n 3 --transport tcp", "echo $BOLTCCL_RANK $BOLTCCL_WORLD_SIZE $BOLTCCL_TRANSPORT $A",
            {{{"A", "kept"}, {"BOLTCCL_RANK", "9"}, {"BOLTCCL_TRANSPORT", "shm"}}});
  CHECK(result.status == 0);
  CHECK(result.errors.empty());
  CHECK(sorted_lines(result.output) == Words{"0 3 tcp kept", "1 3 tcp kept", "2 3 tcp kept"});
  CHECK(shell("-n 1", "echo $BOLTCCL_TRANSPORT", {{{"BOLTCCL_TRANSPORT", "shm"}}}).output ==
        "shm\n");
}

TEST_CASE("ranks share a coordinator and a key that no other job has") {
  const std::string script = "echo $BOLTCCL_COORDINATOR $BOLTCCL_KEY";
  const Words lines = split(shell("-n 2", script).output, '\n');
  REQUIRE(lines.size() == 2);
  CHECK(lines[0] == lines[1]);
  CHECK(lines[0].starts_with("127.0.0.1:"));
  const std::string key = split(lines[0], ' ').at(1);
  CHECK(key.size() == 64);
  CHECK(key.find_first_not_of("0123456789abcdef") == std::string::npos);
  CHECK_FALSE(contains(shell("-n 1", script).output, key));
}

TEST_CASE("a program's arguments stay text") {
  const Words odd = {"%s|", "a b", "$HOME;`id`", "", "[x,y]", "--", "-n", "--help", "bench"};
  const std::string printed = "a b|$HOME;`id`||[x,y]|--|-n|--help|bench|";
  CHECK(invoke("run -n 1 -- printf", odd).output == printed);
  CHECK(invoke("run -n 1 printf", odd).output == printed);
}

TEST_CASE("lines stay whole under a flood") {
  const Result result = shell("-n 4 --tag-output", R"(
    awk -v rank=$BOLTCCL_RANK 'BEGIN {
      line = sprintf("%0997d", 0); gsub(/0/, rank, line)
      for (i = 0; i < 2000; i++) { print line; print line > "/dev/stderr" } }')");
  REQUIRE(result.status == 0);
  for (const std::string& text : {result.output, result.errors}) {
    std::map<std::string, int> seen;
    for (const std::string& line : split(text, '\n')) ++seen[line];
    CHECK(seen.size() == 4);
    for (const char rank : {'0', '1', '2', '3'}) {
      CHECK(seen[std::string{'[', rank, ']', ' '} + std::string(997, rank)] == 2000);
    }
  }
}

TEST_CASE("slow, long and unfinished lines are not mixed") {
  const Result slow = shell("-n 2", "printf a$BOLTCCL_RANK; sleep 0.05; printf b$BOLTCCL_RANK");
  CHECK(sorted_lines(slow.output) == Words{"a0b0", "a1b1"});
  const Result endless = shell("-n 1 --tag-output", "dd if=/dev/zero bs=1048576 count=9 2>&-");
  CHECK(endless.output.size() == 4 + 9 * 1048576);
}

TEST_CASE("standard input goes to rank 0 alone") {
  platform::Pipe input = platform::make_pipe();
  platform::write_all(input.write.get(), "hello\n");
  input.write = {};
  CHECK(shell("-n 3 --tag-output", "cat", {.input = input.read.get()}).output == "[0] hello\n");
}

TEST_CASE("a terminal's input reaches rank 0") {
  const Descriptor keyboard(::posix_openpt(O_RDWR | O_NOCTTY));
  REQUIRE((keyboard && ::grantpt(keyboard.get()) == 0 && ::unlockpt(keyboard.get()) == 0));
  const Descriptor terminal(::open(::ptsname(keyboard.get()), O_RDWR | O_NOCTTY));
  platform::write_all(keyboard.get(), "typed\n\004");
  CHECK(shell("-n 2 --tag-output", "cat", {.input = terminal.get()}).output == "[0] typed\n");
}

TEST_CASE("the first failing rank gives the status, and the others may still report") {
  const Scratch scratch;
  // Rank 0 reads a pipe that closes only as rank 1 ends.
  const Result result = shell("-n 2", R"(
    mkfifo "$PIPE" 2>&-
    if [ $BOLTCCL_RANK = 1 ]; then exec 7>"$PIPE"; exit 7; fi
    cat "$PIPE"; sleep 0.1; echo farewell; exit 3)",
                              {{{"PIPE", scratch.path("pipe")}}});
  CHECK(result.status == 7);
  CHECK(result.output == "farewell\n");
  CHECK(result.errors == "boltccl: rank 1 exited with status 7\n");
}

TEST_CASE("ranks that outstay a failure get SIGTERM, and then SIGKILL") {
  const Result result = shell("-n 2", R"(
    if [ $BOLTCCL_RANK = 1 ]; then sleep 0.1; kill -USR1 $$; fi
    trap 'echo terminated' TERM
    while :; do sleep 1000 & wait; done)");
  CHECK(result.status == 128 + SIGUSR1);
  CHECK(result.output == "terminated\n");
  CHECK(contains(result.errors, "rank 1 was killed by signal " + std::to_string(SIGUSR1)));
  CHECK(contains(result.errors, "sending SIGKILL to rank 0"));
}

TEST_CASE("an interrupt reaches the ranks, and ends the launcher by the same signal") {
  const int number = GENERATE(SIGINT, SIGTERM);
  Invocation job({"run", "-n", "2", "--", "sh", "-c",
                  "trap 'echo heard; exit' INT TERM; echo ready; while :; do sleep 0.05; done"},
                 {});
  job.await_lines(2);
  job.signal(number);
  const Result result = job.finish();
  CHECK(result.signal == number);
  CHECK(sorted_lines(result.output) == Words{"heard", "heard", "ready", "ready"});
}

// finish() waits for every descendant, so these two would fail on an orphan.
TEST_CASE("a launcher killed outright leaves no orphan") {
  Invocation job({"run", "-n", "3", "--", "sh", "-c", "trap '' TERM; sleep 1000 & echo up; wait"});
  job.await_lines(3);
  job.signal(SIGKILL);
  CHECK(job.finish().signal == SIGKILL);
}

TEST_CASE("what a rank leaves running ends with the job") {
  const Result result = shell("-n 2", "sleep 1000 & echo done");
  CHECK(result.status == 0);
  CHECK(result.output == "done\ndone\n");
}

TEST_CASE("a reader that has left ends the job quietly") {
  platform::Pipe output = platform::make_pipe();
  output.read = {};
  const Result result = shell("-n 2", "while echo y; do :; done", {.output = output.write.get()});
  CHECK(result.status == 128 + SIGPIPE);
  CHECK(result.errors.empty());
}

TEST_CASE("a stalled reader does not keep the job from being stopped") {
  const platform::Pipe output = platform::make_pipe();
  Invocation job({"run", "-n", "2", "--", "yes"}, {.output = output.write.get()});
  char first = 0;
  REQUIRE(::read(output.read.get(), &first, 1) == 1);
  job.signal(SIGTERM);
  CHECK(job.finish().signal == SIGTERM);
}

TEST_CASE("output that cannot be written is a failure") {
  const Descriptor read_only(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  const Result result = shell("-n 1", "echo lost", {.output = read_only.get()});
  CHECK(result.status == 1);
  CHECK(contains(result.errors, "cannot write the output"));
}

TEST_CASE("the cores are divided among the ranks, where they suffice") {
  const int cores = platform::Cores().count();
  if (cores < 2 || cores >= 64 || !std::filesystem::exists("/proc/self/status")) {
    WARN("skipped: this needs Linux, and from 2 to 63 cores");
    return;
  }
  const auto distinct_sets = [](const std::string& flags) {
    const Words lines = split(shell(flags, "grep Cpus_allowed: /proc/self/status").output, '\n');
    return std::set(lines.begin(), lines.end()).size();
  };
  CHECK(distinct_sets("-n 2") == 2);
  CHECK(distinct_sets("-n 2 --no-bind") == 1);
  CHECK(distinct_sets("-n " + std::to_string(cores + 1)) == 1);
  CHECK(distinct_sets("-n " + std::to_string(2 * cores)) == static_cast<std::size_t>(cores));
}

}  // namespace
}  // namespace boltccl::test
