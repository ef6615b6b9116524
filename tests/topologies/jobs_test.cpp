// The whole library on each shape of cabling, simulated.
#include "files.hpp"
#include "support/catch.hpp"

using namespace boltccl::test;

namespace {

const Words random_calls = {RANDOM_PROGRAM, "1", "120", "600000"};

Result simulate(const std::string& cluster, const std::string& transport, Words program) {
  const TextFile file(cluster);
  program.insert(program.begin(), {file.path(), "--"});
  return invoke("run --no-delay --transport " + transport + " --simulate", program);
}

void check_links(const Result& result, int rank, const std::string& links) {
  CAPTURE(result.output, result.errors);
  CHECK(result.status == 0);
  CHECK(contains(result.output,
                 fmt::format("rank {}: all results are right; links: {}\n", rank, links)));
}

}  // namespace

TEST_CASE("every call runs on any connected cabling, with or without TCP") {
  using Shape = std::pair<std::string, std::string>;  // and rank 0's links; ? where it has no cable
  const auto [cluster, links] =
      GENERATE(Shape{R"({"hosts": 5, "cables": "ring"})", "self thunderbolt ? ? thunderbolt"},
               Shape{cluster_of(4, {{0, 1}, {1, 2}, {2, 3}}), "self thunderbolt ? ?"},
               Shape{cluster_of(4, {{2, 0}, {2, 1}, {2, 3}}), "self ? thunderbolt ?"},
               Shape{cluster_of(4, {{0, 1}, {0, 2}, {1, 2}, {1, 3}, {2, 3}}),
                     "self thunderbolt thunderbolt ?"},
               Shape{cluster_of(3, {{0, 1}, {0, 1}, {0, 1}, {0, 2}, {1, 2}, {1, 2}}),
                     "self thunderbolt thunderbolt"});
  const bool tcp = GENERATE(true, false);
  CAPTURE(cluster, tcp);
  std::string expected = links;
  for (std::size_t at = 0; (at = expected.find('?')) != std::string::npos;) {
    expected.replace(at, 1, tcp ? "tcp" : "none");
  }
  check_links(simulate(cluster, tcp ? "auto" : "thunderbolt", random_calls), 0, expected);
}

TEST_CASE("every call runs beside a cable that is declared slow") {
  check_links(simulate(R"({"hosts": 3, "cables": [{"hosts": [0, 1]}, {"hosts": [1, 2]},
                           {"hosts": [0, 2], "gigabytes_per_second": 0.5}]})",
                       "thunderbolt", random_calls),
              0, "self thunderbolt thunderbolt");
}

TEST_CASE("one rank of each host owns its cable, and forwards for the other") {
  Words program = {"sh", "-c", R"(BOLTCCL_HOST=mac$((BOLTCCL_RANK / 2)) exec "$@")", "sh"};
  program.insert(program.end(), random_calls.begin(), random_calls.end());
  const Result result = simulate(cluster_of(4, {{0, 2}}), "auto", program);
  check_links(result, 0, "self shm thunderbolt tcp");
  check_links(result, 3, "tcp tcp shm self");
}

TEST_CASE("a host without a cable joins by TCP, unless that is forbidden") {
  const std::string cluster = cluster_of(4, {{0, 1}, {1, 2}});
  check_links(simulate(cluster, "auto", random_calls), 3, "tcp tcp tcp self");

  const Result refused = simulate(cluster, "thunderbolt", {BOLTCCL_COMMAND, "bench", "barrier"});
  CAPTURE(refused.errors);
  CHECK(refused.status == 2);
  CHECK(contains(refused.errors, "no chain of links joins rank 0 to rank 3"));
}

TEST_CASE("uncabled ranks reach each other by TCP, and say so") {
  const Result result =
      invoke("run -n 4 --simulate ring --no-delay --", {FAR_RANKS}, {{{"BOLTCCL_LOG", "1"}}});
  CAPTURE(result.output, result.errors);
  CHECK(result.status == 0);
  CHECK(contains(result.output, "send: got 2 by tcp\n"));
  CHECK(contains(result.output,
                 "group: got 22 by tcp\n"
                 "rank 0 (simulated-0) - rank 1 (simulated-2): tcp, for want of a cable, carrying "
                 "collectives\n"));
  CHECK(contains(result.errors, "rank 0: tcp to rank 2 on simulated-2, for want of a cable\n"));
}

TEST_CASE("the thunderbolt transport forbids that, and the job can go on") {
  const Result result =
      invoke("run -n 4 --simulate ring --no-delay --transport thunderbolt --", {FAR_RANKS});
  CAPTURE(result.output, result.errors);
  CHECK(result.status == 0);
  const Words lines = split(result.output, '\n');
  REQUIRE(lines.size() == 3);
  CHECK(contains(lines[0], "no link"));
  CHECK(contains(lines[1], "disconnected"));
  CHECK(lines[2] == "world: 4");
}

TEST_CASE("32 ranks run on one host") {
  std::string links = "self";
  for (int peer = 1; peer < 32; ++peer) links += " shm";
  check_links(invoke("run -n 32 --transport auto --", {RANDOM_PROGRAM, "2", "40", "200000"}), 0,
              links);
}
