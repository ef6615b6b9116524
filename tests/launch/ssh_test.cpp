#include <fcntl.h>
#include <fmt/format.h>

#include <csignal>
#include <random>

#include "cluster.hpp"
#include "sshd.hpp"
#include "support/catch.hpp"

namespace boltccl::test {
namespace {

TEST_CASE("ranks on several hosts get their places, variables, directory and arguments") {
  if (!Cluster::is_possible()) return;
  const Cluster cluster;
  const std::string odd = "a 'b' \"$HOME\" `c`;\\\xff";
  std::filesystem::create_directory(cluster.path(odd));
  Words words = cluster.shell(
      {"--tag-output", "--cwd", cluster.path(odd), "--env", "BEATEN=" + odd, "--env", "CHOSEN"},
      R"sh(printf '%s|' "$BOLTCCL_HOST" "$BOLTCCL_WORLD_SIZE" "$FROM_FILE" "$BEATEN" "$CHOSEN" \
             "$BOLTCCL_TIMEOUT" "$UNCHOSEN" "$(basename "$(pwd -P)")" "$0" "$@"
           { echo "$BOLTCCL_KEY $BOLTCCL_COORDINATOR"; cat "$BOLTCCL_HOSTFILE"; } >$BOLTCCL_RANK)sh");
  words.insert(words.end(), {odd, "", "--help"});
  const Result result =
      cluster.run(words, {{{"CHOSEN", "yes"}, {"UNCHOSEN", "here"}, {"BOLTCCL_TIMEOUT", "77"}}});
  CHECK(result.status == 0);
  CHECK(result.errors.empty());
  const auto line = [&](int rank, const char* host, const char* unchosen) {
    return fmt::format("[{0}] {1}|4|a=b|{2}|yes|77|{3}|{2}|{2}||--help|", rank, host, odd,
                       unchosen);
  };
  CHECK(sorted_lines_of(result.output) == Words{line(0, "alpha", ""), line(1, "beta", ""),
                                                line(2, "alpha", ""),
                                                line(3, "127.0.0.1", "here")});

  const std::string given = read_file(cluster.path(odd + "/0"));
  CHECK(given.find(" 127.0.0.1:") == 64);
  CHECK(given.ends_with(Cluster::four_ranks));
  for (const char* rank : {"/1", "/2", "/3"}) CHECK(read_file(cluster.path(odd + rank)) == given);
  const std::string ssh_lines = read_file(cluster.path("lines"));
  CHECK(split(ssh_lines, '\n').size() == 2);
  CHECK_FALSE(contains(ssh_lines, given.substr(0, 64)));
}

#ifdef MPI_LIBRARY
TEST_CASE("every host offers MLX its MPI library, or else the one that the user named") {
  if (!Cluster::is_possible()) return;
  const Cluster cluster;
  const Words words = cluster.shell({}, "echo $MLX_MPI_LIBNAME");
  const std::string ours = std::filesystem::canonical(MPI_LIBRARY);
  CHECK(sorted_lines_of(cluster.run(words).output) == Words(4, ours));
  CHECK(sorted_lines_of(cluster.run(words, {{{"MLX_MPI_LIBNAME", "own"}}}).output) ==
        Words(4, "own"));
}
#endif

TEST_CASE("a local job takes a directory and variables too") {
  CHECK(invoke("run -n 1 --cwd / --env A=1 -- sh -c", {"echo $A $PWD; pwd"}).output == "1 /\n/\n");
}

TEST_CASE("a flood from every host arrives in whole lines, and none is lost") {
  if (!Cluster::is_possible()) return;
  const Cluster cluster;
  const Result result = cluster.run(cluster.shell({}, R"(awk -v rank=$BOLTCCL_RANK 'BEGIN {
      line = sprintf("%0997d", 0); gsub(/0/, rank, line)
      for (i = 0; i < 1500; i++) { print line; print line > "/dev/stderr" } }')"));
  CHECK(result.status == 0);
  for (const std::string& text : {result.output, result.errors}) {
    std::map<std::string, int> seen;
    for (const std::string& line : split(text, '\n')) ++seen[line];
    CHECK(seen.size() == 4);
    for (const char rank : {'0', '1', '2', '3'}) CHECK(seen[std::string(997, rank)] == 1500);
  }
}

TEST_CASE("a long input reaches rank 0 over ssh, byte for byte") {
  if (!Cluster::is_possible()) return;
  const Cluster cluster;
  std::string bytes(2'000'000, ' ');
  std::ranges::generate(bytes, std::mt19937(1));
  write_text(cluster.path("input"), bytes);
  const platform::Descriptor input(::open(cluster.path("input").c_str(), O_RDONLY | O_CLOEXEC));
  const bool is_same =
      cluster.run(cluster.shell({}, "cat"), {.input = input.get()}).output == bytes;
  CHECK(is_same);
}

TEST_CASE("a rank's own status 255 is not taken for a failure of ssh") {
  if (!Cluster::is_possible()) return;
  const Cluster cluster;
  const Result result = cluster.run(
      cluster.shell({}, "[ $BOLTCCL_RANK = 1 ] && exit 255; trap '' TERM; sleep 1000 & wait"));
  CHECK(result.status == 255);
  CHECK(result.errors.starts_with("boltccl: rank 1 on beta exited with status 255\n"));
  CHECK(contains(result.errors, "sending SIGKILL to ranks 0, 2, 3"));
  CHECK(cluster.await_no_orphan());
}

TEST_CASE("a host that cannot take part is named, and no rank starts") {
  if (!Cluster::is_possible()) return;
  const auto check = [](const char* hostfile, const Words& flags, int status, const char* cause) {
    const Cluster cluster(hostfile);
    std::filesystem::create_directory(cluster.path("homes/alpha/work"));
    const Result result = cluster.run(cluster.shell(flags, "echo started"));
    CAPTURE(result.errors);
    CHECK(result.status == status);
    CHECK(contains(result.errors, cause));
    CHECK(result.output.empty());
  };
  check("localhost\ngamma", {}, 1, "host gamma: ssh failed: no such Mac");
  check("alpha\nbeta", {"--cwd", "~/work"}, 2, "host beta: cannot enter the directory");
  check("localhost\nbeta", {"--remote-command", "/no such/boltccl; echo"}, 1,
        "host beta: boltccl did not start");
}

TEST_CASE("a program that a host lacks is named") {
  if (!Cluster::is_possible()) return;
  const Cluster cluster("alpha");
  const Result result = cluster.run(cluster.command({"./no-such-program"}));
  CHECK(result.status == 2);
  CHECK(contains(result.errors, "host alpha: cannot start './no-such-program'"));
}

TEST_CASE("neither unread input nor unread output keeps a job on several hosts from stopping") {
  if (!Cluster::is_possible()) return;
  const Cluster cluster;
  const platform::Descriptor endless(::open("/dev/zero", O_RDONLY | O_CLOEXEC));
  const platform::Pipe output = platform::make_pipe();
  Invocation job(cluster.shell({}, "yes"),
                 cluster.setting({.input = endless.get(), .output = output.write.get()}));
  char first = 0;
  REQUIRE(::read(output.read.get(), &first, 1) == 1);
  job.signal(SIGTERM);
  const Result result = job.finish();
  CHECK(result.signal == SIGTERM);
  CHECK(result.errors.empty());
  CHECK(cluster.await_no_orphan());
}

TEST_CASE("a lost connection ends the job on both sides of it") {
  if (!Cluster::is_possible()) return;
  const Cluster cluster;
  Invocation job(cluster.shell({}, "sleep 1000 & echo up; wait"), cluster.setting());
  job.await_lines(4);
  ::kill(std::stoi(read_file(cluster.path("pids/beta"))), SIGKILL);
  const Result result = job.finish();
  CHECK(result.status == 1);
  CHECK(contains(result.errors, "host beta: the connection to its agent was lost"));
  CHECK(cluster.await_no_orphan());
}

TEST_CASE("bench runs on the hosts of a hostfile, with boltccl at another path") {
  if (!Cluster::is_possible()) return;
  const Cluster cluster;
  for (const std::string host : {"alpha", "beta"}) {
    std::filesystem::create_symlink(BOLTCCL_COMMAND, cluster.path("homes/" + host + "/my ccl"));
  }
  const Result result =
      cluster.run({"bench", "all_reduce", "--sizes", "14K", "-n", "1", "--placement", "out",
                   "--hostfile", cluster.path("hosts"), "--remote-command", "~/my ccl"});
  CAPTURE(result.errors, result.output);
  CHECK(result.status == 0);
  CHECK(contains(result.output, "on 4 ranks"));
}

TEST_CASE("reports are read and saved where the command was typed") {
  if (!Cluster::is_possible()) return;
  const Cluster cluster(R"([{"ssh": "alpha", "ips": ["127.0.0.1"]}, {"ssh": "beta"}])");
  const std::filesystem::path typed_in = std::filesystem::current_path();
  std::filesystem::current_path(cluster.path(""));
  const auto run = [&](const std::string& line) {
    return cluster.run(split(
        line + " --hostfile hosts --cwd ~ --tag-output --json out.json --html out.html", ' '));
  };
  for (const std::string line : {"ring-test", "bench all_reduce --sizes 8 -n 1",
                                 "bench all_reduce --sizes 8 -n 1 --compare out.json"}) {
    const Result result = run(line);
    CAPTURE(line, result.errors, result.output);
    CHECK(result.status == 0);
    CHECK(contains(read_file("out.json"), "\"boltccl " + split(line, ' ').front() + '"'));
    CHECK(contains(read_file("out.html"), "</html>"));
    CHECK(contains(result.output, "compared with out.json") == contains(line, "--compare"));
    CHECK_FALSE(contains(result.output, "boltccl-"));
    CHECK_FALSE(std::filesystem::exists("homes/alpha/out.json"));
  }
  std::filesystem::current_path(typed_in);
}

}  // namespace
}  // namespace boltccl::test
