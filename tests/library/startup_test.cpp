#include <unistd.h>

#include <barrier>
#include <filesystem>

#include "job.hpp"
#include "platform/socket.hpp"

namespace boltccl::testing {
namespace {

using namespace std::chrono_literals;
using std::to_string;

// So that a rank which is wrongly left waiting fails its test soon.
const Config brief{.startup_timeout = 20};

void expect_on_all(const std::vector<std::pair<int, int>>& places, boltccl_result_t code,
                   const std::string& text) {
  const UniqueId id = make_unique_id();
  CHECK_NOTHROW(run_threads(static_cast<int>(places.size()), [&](int index) {
    pause(index * 30ms);
    EXPECT_ERROR(code, text, Communicator(id, places[index].first, places[index].second, brief));
  }));
}

void check_refused(const Variables& variables, const std::string& text) {
  const Ending ending = Child(actor("hello"), variables).finish();
  check_ending(ending, 1, "invalid setting");
  check_ending(ending, 1, text);
}

platform::Socket connect_to(int port) {
  const platform::Address address(platform::Ip::loopback(), static_cast<std::uint16_t>(port));
  platform::Socket socket;
  await([&] {
    return !error_of([&] { socket = platform::Socket::connect(address, deadline_after(10s)); });
  });
  return socket;
}

}  // namespace

TEST_CASE("ranks may join a unique id in any order") {
  for (const std::array<int, 3> order : {std::array{0, 1, 2}, {2, 1, 0}, {1, 2, 0}}) {
    const UniqueId id = make_unique_id();
    CHECK_NOTHROW(run_threads(3, [&](int index) {
      pause(index * 10ms);
      const Communicator world(id, order.at(index), 3);
      EXPECT(world.rank() == order.at(index) && world.size() == 3);
      EXPECT(world.transport((world.rank() + 1) % 3) == "shm");
      check_all_reduce(world);
    }));
  }
}

TEST_CASE("ranks can meet through the caller's all-gather") {
  constexpr int size = 3;
  std::barrier all_there(size);
  std::array<std::span<const std::byte>, size> parts;
  CHECK_NOTHROW(run_threads(size, [&](int rank) {
    const auto all_gather = [&](std::span<const std::byte> mine, std::span<std::byte> all) {
      parts.at(rank) = mine;
      all_there.arrive_and_wait();
      auto end = all.begin();
      for (const auto part : parts) end = std::ranges::copy(part, end).out;
      all_there.arrive_and_wait();
    };
    check_all_reduce(Communicator(all_gather, rank, size));
    EXPECT_ERROR(BOLTCCL_MISMATCH, "calls itself rank 0", Communicator(all_gather, 0, size));
  }));
  CHECK_THROWS_WITH(Communicator([](auto, auto) { throw std::range_error("its own"); }, 0, 2),
                    "its own");
  CHECK_NOTHROW(EXPECT_ERROR(BOLTCCL_MISMATCH, "callback", Communicator([](auto, auto) {}, 0, 2)));
}

TEST_CASE("ranks meet by the BOLTCCL_ variables, in any order, by IPv4, IPv6 or name") {
  for (const std::string host : {"127.0.0.1", "localhost", "[::1]"}) {
    CAPTURE(host);
    const auto listen = [] { platform::Listener(platform::Address::resolve("::1", 0).at(0)); };
    if (host == "[::1]" && error_of(listen)) return skip("no IPv6 loopback here");
    Job job(3, {{"BOLTCCL_COORDINATOR", host + ":" + to_string(free_port())}});
    for (const int rank : {2, 1, 0}) {
      job.start(rank, actor("hello"));
      pause(20ms);
    }
    for (int index = 0; index < 3; ++index) {
      check_ending(job[index].finish(), 0, "rank " + to_string(2 - index) + " of 3");
    }
  }
}

TEST_CASE("ranks meet by torchrun's variables, and make a private key file if they need one") {
  namespace fs = std::filesystem;
  const fs::path home = fs::temp_directory_path() / ("boltccl-home-" + to_string(::getpid()));
  const fs::path key = home / ".config/boltccl/key";
  const auto start = [&](int rank, const char* local_size, int port) {
    return Child(actor("hello"), {{"RANK", to_string(rank)},
                                  {"WORLD_SIZE", "2"},
                                  {"LOCAL_WORLD_SIZE", local_size},
                                  {"MASTER_ADDR", "127.0.0.1"},
                                  {"MASTER_PORT", to_string(port)},
                                  {"HOME", home.string()}});
  };
  for (const char* local_size : {"2", "1"}) {
    const int port = free_port() - 1;
    std::array ranks = {start(0, local_size, port), start(1, local_size, port)};
    for (Child& rank : ranks) check_ending(rank.finish(), 0, " of 2");
  }
  CHECK(fs::status(key).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  fs::permissions(key, fs::perms::others_read, fs::perm_options::add);
  check_ending(start(0, "2", free_port()).finish(), 1, "chmod 600");
  fs::remove_all(home);
}

TEST_CASE("a partial environment is an error, never a world of one") {
  const int port = free_port();
  const Variables boltccl = {{"BOLTCCL_RANK", "1"},
                             {"BOLTCCL_WORLD_SIZE", "2"},
                             {"BOLTCCL_COORDINATOR", "127.0.0.1:" + to_string(port)}};
  const Variables torchrun = {{"RANK", "1"},
                              {"WORLD_SIZE", "2"},
                              {"MASTER_ADDR", "127.0.0.1"},
                              {"MASTER_PORT", to_string(port - 1)}};
  const Variables mpirun = {{"OMPI_COMM_WORLD_RANK", "1"},
                            {"OMPI_COMM_WORLD_SIZE", "2"},
                            {"OMPI_COMM_WORLD_LOCAL_SIZE", "2"},
                            {"PMIX_NAMESPACE", to_string(::getpid())}};
  for (const Variables& whole : {boltccl, torchrun, mpirun}) {
    for (unsigned kept = 0; kept + 1 < 1U << whole.size(); ++kept) {
      Variables part = {{"BOLTCCL_KEY", "key"}, {"BOLTCCL_STARTUP_TIMEOUT", "1"}};
      unsigned bit = 0;
      for (const auto& variable : whole) {
        if (kept >> bit++ & 1) part.insert(variable);
      }
      CAPTURE(whole.begin()->first, kept);
      check_refused(part, "");
    }
  }
  check_refused({}, "does not know its rank");
  check_refused({{"BOLTCCL_RANK", "0"}}, "BOLTCCL_WORLD_SIZE is not");
  check_refused(boltccl, "there is no job key");
}

TEST_CASE("a bad variable is named, with its value") {
  const Variables alone = {{"BOLTCCL_RANK", "0"}, {"BOLTCCL_WORLD_SIZE", "1"}};
  check_ending(Child(actor("hello"), alone).finish(), 0, "rank 0 of 1");
  for (const auto& [name, value] :
       std::vector<std::pair<std::string, std::string>>{{"BOLTCCL_RANK", "1"},
                                                        {"BOLTCCL_RANK", "-1"},
                                                        {"BOLTCCL_RANK", "0x"},
                                                        {"BOLTCCL_WORLD_SIZE", "0"},
                                                        {"BOLTCCL_WORLD_SIZE", "257"},
                                                        {"BOLTCCL_COORDINATOR", "localhost"},
                                                        {"BOLTCCL_COORDINATOR", "::1:80"},
                                                        {"BOLTCCL_TIMEOUT", "0"},
                                                        {"BOLTCCL_TIMEOUT", "nan"},
                                                        {"BOLTCCL_TIMEOUT", "3s"},
                                                        {"BOLTCCL_STARTUP_TIMEOUT", "1e99"},
                                                        {"BOLTCCL_RANK_ORDER", "maybe"}}) {
    check_refused(alone + Variables{{name, value}}, name + " is '" += value + "'");
  }
  check_refused(alone + Variables{{"BOLTCCL_COORDINATOR", "localhost:65536"}}, "the port in");
  check_refused(alone + Variables{{"BOLTCCL_TRANSPORT", "pigeon"}}, "'pigeon'");
  check_refused(alone + Variables{{"BOLTCCL_ALGORITHM", "guess"}}, "'guess'");
  check_refused(alone + Variables{{"BOLTCCL_HOSTFILE", "/no/such/file"}}, "/no/such/file");
}

TEST_CASE("a bad place, id or config is refused, and the id stays good") {
  CHECK_NOTHROW(run_threads(1, [](int) {
    const UniqueId id = make_unique_id();
    EXPECT_ERROR(BOLTCCL_INVALID_ARGUMENT, "rank is 2", Communicator(id, 2, 2));
    EXPECT_ERROR(BOLTCCL_INVALID_ARGUMENT, "reach is 2", make_unique_id(Reach{2}));
    EXPECT_ERROR(BOLTCCL_INVALID_ARGUMENT, "size is 0", Communicator(id, 0, 0));
    EXPECT_ERROR(BOLTCCL_INVALID_ARGUMENT, "size is 257", Communicator(id, 0, 257));
    EXPECT_ERROR(BOLTCCL_INVALID_ARGUMENT, "did not come from", Communicator(UniqueId{}, 0, 1));
    EXPECT_ERROR(BOLTCCL_INVALID_SETTING, "config.timeout",
                 Communicator(id, 0, 1, {.timeout = -1}));
    const boltccl_config_t unsized{};
    boltccl_comm_t comm = nullptr;
    EXPECT_ERROR(BOLTCCL_INVALID_SETTING, "BOLTCCL_CONFIG_INIT",
                 detail::check(boltccl_comm_init_rank(&comm, 1, &id, 0, &unsized)));
    check_all_reduce(Communicator(id, 0, 1));
    EXPECT_ERROR(BOLTCCL_PEER_LOST, "serves one start-up", Communicator(id, 0, 1, brief));
  }));
}

TEST_CASE("settings that differ are an error on all ranks, which names the odd one") {
  for (const Config& odd : {Config{.transport = "tcp"}, Config{.algorithm = "two_shot"}}) {
    const UniqueId id = make_unique_id();
    CHECK_NOTHROW(run_threads(3, [&](int rank) {
      EXPECT_ERROR(BOLTCCL_MISMATCH, "is '" + odd.transport + odd.algorithm + "' for rank 0",
                   Communicator(id, rank, 3, rank == 0 ? odd : Config()));
    }));
  }
}

TEST_CASE("a duplicate rank or a disputed size fails all ranks, also those that come later") {
  expect_on_all({{1, 4}, {1, 4}, {0, 4}, {2, 4}}, BOLTCCL_MISMATCH, "claim to be rank 1");
  expect_on_all({{0, 3}, {1, 4}, {2, 3}}, BOLTCCL_MISMATCH, "ranks in the job");
}

TEST_CASE("a missing rank is named") {
  Job job(4, {{"BOLTCCL_STARTUP_TIMEOUT", "60"}});
  job.start(2, actor("hello"));
  job.start(0, actor("hello"), {{"BOLTCCL_STARTUP_TIMEOUT", "2"}});
  check_ending(job[1].finish(), 1, "timed out");
  check_ending(job[0].finish(), 1, "ranks 1, 3 had not joined");

  Job headless(2, {{"BOLTCCL_STARTUP_TIMEOUT", "0.1"}});
  headless.start(1, actor("hello"));
  headless.check_endings(1, "check that rank 0 is running");
}

TEST_CASE("a wrong key, garbage and silence at the coordinator do not disturb start-up") {
  Job job(2);
  job.start(0, actor("hello"));
  const platform::Socket silent = connect_to(job.port());
  connect_to(job.port());
  std::vector<platform::Socket> noisy;
  for (const std::size_t bytes : {5, 1000}) {
    const auto garbage = pattern(bytes, 0);
    noisy.push_back(connect_to(job.port()));
    noisy.back().send_all(std::as_bytes(std::span(garbage)), deadline_after(10s));
  }
  check_ending(job.start(1, actor("hello"), {{"BOLTCCL_KEY", "another"}}).finish(), 1,
               "different job keys");
  check_ending(job.start(1, actor("hello")).finish(), 0, "rank 1 of 2");
  check_ending(job[0].finish(), 0, "rank 0 of 2");
}

TEST_CASE("a coordinator's port that is taken is an error") {
  const platform::Listener taken({platform::Ip::loopback(), 0});
  Job job(2, {{"BOLTCCL_COORDINATOR", taken.address().text()}});
  job.start(0, actor("hello"));
  job.check_endings(1, "cannot listen on " + taken.address().text());
}

}  // namespace boltccl::testing
