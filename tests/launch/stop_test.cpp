#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <csignal>

#include "cluster.hpp"
#include "command/launch/job.hpp"
#include "sshd.hpp"
#include "support/catch.hpp"

namespace boltccl::test {
namespace {

constexpr const char* orderly_diary = "closed\nclosed\nsignal\nsignal\n";

TEST_CASE("every rank has closed its links before any gets a signal") {
  const int number = GENERATE(SIGINT, SIGTERM, SIGHUP, SIGKILL);
  const Scratch scratch;
  Invocation job({"run", "-n", "2", LINK_HOLDER, scratch.path("diary")});
  job.await_lines(2);
  job.signal(number);
  CHECK(job.finish().signal == number);
  CHECK(read_file(scratch.path("diary")) == orderly_diary);
}

TEST_CASE("links close first also when a rank fails, or the reader leaves") {
  const Scratch scratch;
  const bool fails = GENERATE(true, false);
  platform::Pipe input = platform::make_pipe();
  platform::Pipe output = platform::make_pipe();
  const std::string script = R"([ $BOLTCCL_RANK = 0 ] || exec "$0" "$1"; read go; $2)";
  Invocation job({"run", "-n", "3", "sh", "-c", script, LINK_HOLDER, scratch.path("diary"),
                  fails ? "exit 5" : "yes"},
                 {.input = input.read.get(), .output = output.write.get()});
  for (int lines = 0; lines < 2;) {
    char letter = 0;
    REQUIRE(::read(output.read.get(), &letter, 1) == 1);
    if (letter == '\n') ++lines;
  }
  output.read = {};
  input.write = {};
  CHECK(job.finish().status == (fails ? 5 : 128 + SIGPIPE));
  CHECK(read_file(scratch.path("diary")) == orderly_diary);
}

TEST_CASE("Ctrl-C during a simulated bench leaves no verbs object, and breaks no rule") {
  const auto interrupt = [](const std::string& launch, const Words& prefix) {
    Words words = split(launch + " --ranks 3 --simulate mesh", ' ');
    words.insert(words.end(), prefix.begin(), prefix.end());
    words.insert(words.end(), {"all_reduce", "--sizes", "1M", "-n", "1000000"});
    Invocation job(words);
    job.await_lines(1);  // the table's head, which follows the opening of the links
    job.signal(SIGINT);
    return job.finish();
  };
  const Result result = interrupt("bench", {});
  CAPTURE(result.errors);
  CHECK(result.signal == SIGINT);
  CHECK_FALSE(contains(result.errors, "verbs objects"));
  CHECK_FALSE(contains(result.errors, "the run fails"));
  // Ranks that the launcher cannot ask do leave some.
  const Words deaf = {"--", "env", "-u", "BOLTCCL_LAUNCHER", BOLTCCL_COMMAND, "bench"};
  CHECK(contains(interrupt("run", deaf).errors, "verbs objects"));
}

TEST_CASE("a rank that never closes its links is stopped all the same") {
  const Scratch scratch;
  Invocation job({"run", "-n", "1", LINK_HOLDER, scratch.path("diary"), "deaf"});
  job.await_lines(1);
  job.signal(SIGINT);
  CHECK(job.finish().signal == SIGINT);
  CHECK(read_file(scratch.path("diary")) == "signal\n");
}

#ifdef PTRACE_SEIZE
// Its parent cannot reap a traced process before the tracer has, so it seems stuck in the kernel.
TEST_CASE("a rank that never ends, even when killed, does not hold the launcher") {
  const Scratch scratch;
  Invocation job(
      {"run", "-n", "1", "sh", "-c", "echo $$ >$0; echo up; exec sleep 1000", scratch.path("id")});
  job.await_lines(1);
  const pid_t rank = std::stoi(read_file(scratch.path("id")));
  if (::ptrace(PTRACE_SEIZE, rank, nullptr, nullptr) != 0) {
    WARN("skipped: tracing is not allowed");
    return;
  }
  job.signal(SIGINT);
  for (const char* step : {"sending SIGTERM", "sending SIGKILL"}) {
    job.await_errors(step);
    job.signal(SIGINT);  // skips a wait
  }
  const Result result = job.finish();
  CHECK(result.signal == SIGINT);
  CHECK(contains(result.errors, "giving up on rank 0"));
  ::waitpid(rank, nullptr, 0);
}
#endif

TEST_CASE("a job ends once its ranks say that they are stuck") {
  command::Job job;
  job.options.ranks = 1;
  job.reads_input = false;
  job.keep_going = true;
  job.courier = std::make_shared<command::Courier>(Words{});
  job.arguments = {"sh", "-c", "echo ${0}s; exec sleep 1000", job.courier->mark()};
  CHECK(command::run_job(job) == 1);
}

TEST_CASE("links close on all hosts before a signal goes to any") {
  if (!Cluster::is_possible()) return;
  const Cluster cluster("alpha\nbeta");
  Invocation job(cluster.command({LINK_HOLDER, cluster.path("diary")}), cluster.setting());
  job.await_lines(2);
  job.signal(SIGINT);
  CHECK(job.finish().signal == SIGINT);
  CHECK(read_file(cluster.path("diary")) == orderly_diary);
}

TEST_CASE("a launcher killed outright has links closed on its hosts, and leaves no orphan") {
  if (!Cluster::is_possible()) return;
  const Cluster cluster("alpha slots=2");
  Invocation job(cluster.shell({}, fmt::format("(trap '' TERM; sleep 1000) & exec {} {}",
                                               LINK_HOLDER, cluster.path("diary"))),
                 cluster.setting());
  job.await_lines(2);
  job.signal(SIGKILL);
  CHECK(job.finish().signal == SIGKILL);
  CHECK(cluster.await_no_orphan());
  CHECK(read_file(cluster.path("diary")) == orderly_diary);
}

}  // namespace
}  // namespace boltccl::test
