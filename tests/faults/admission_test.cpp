// Who is let into a job, and what a job that cannot start says.
#include <arpa/inet.h>
#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "control/handshake.hpp"
#include "control/wire.hpp"
#include "support/catch.hpp"
#include "table.hpp"
#include "troupe.hpp"

namespace boltccl::testing {
namespace {

namespace fs = std::filesystem;

// Where this process listens for TCP connections.
std::vector<platform::Address> listening() {
  std::vector<platform::Address> found;
  for (int number = 0; number < 256; ++number) {
    sockaddr_storage storage{};
    auto* address = reinterpret_cast<sockaddr*>(&storage);
    socklen_t length = sizeof storage;
    if (::getpeername(number, address, &length) == 0 || errno != ENOTCONN) continue;
    if (::getsockname(number, address, &length) != 0 || storage.ss_family == AF_UNIX) continue;
    if (const platform::Address own(address, length); own.port() != 0) found.push_back(own);
  }
  return found;
}

class Home {
 public:
  Home() { EXPECT(::mkdtemp(path_.data()) != nullptr); }
  Home(const Home&) = delete;
  Home& operator=(const Home&) = delete;
  ~Home() { fs::remove_all(path_); }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] fs::path key_file() const { return fs::path(path_) / ".config/boltccl/key"; }

 private:
  std::string path_ = fs::temp_directory_path() / "boltccl-home-XXXXXX";
};

}  // namespace

TEST_CASE("a setting that shapes the schedule must agree, and the odd rank is named") {
  const std::array<std::pair<const char*, const char*>, 4> odd = {
      {{"BOLTCCL_RANK_ORDER", "1"},
       {"BOLTCCL_TRANSPORT", "auto"},
       {"BOLTCCL_CHECKSUMS", "0"},
       {"BOLTCCL_ALGORITHM", "two_shot"}}};
  CHECK_NOTHROW(on_each_fabric([&](Fabric fabric) {
    const int odd_rank = static_cast<int>(fabric);
    const auto setting = odd.at(odd_rank);
    const auto adjust = [&](int puppet, Command& /*command*/, Variables& variables) {
      if (puppet == odd_rank) variables[setting.first] = setting.second;
    };
    Troupe troupe({.fabric = fabric, .adjust = adjust});
    troupe.begin_joining(troupe.cast());
    troupe.hear_failure(troupe.cast(), BOLTCCL_MISMATCH,
                        {fmt::format("{} is '{}' for {}", setting.first, setting.second,
                                     troupe.name_of(odd_rank))});
    troupe.finish();
  }));
}

TEST_CASE("another protocol version is refused in a callback's first round") {
  Table table(3);
  CHECK_NOTHROW(run_threads(3, [&](int rank) {
    const auto gather = [&](std::span<const std::byte> mine, std::span<std::byte> all) {
      control::Bytes part(mine.begin(), mine.end());
      if (rank == 1) part[0] = std::byte{99};
      table.gather(rank, part, all);
    };
    EXPECT_ERROR(BOLTCCL_MISMATCH, "rank 1 speaks protocol 99", Communicator(gather, rank, 3));
  }));
}

// The handshake is spelt out, since it must stay the same in every version.
TEST_CASE("another protocol version is refused by the coordinator, on all ranks") {
  const int port = free_port();
  Troupe troupe = meeting_at(port, 3, [](int) { return Variables{{"BOLTCCL_KEY", "shared"}}; });
  troupe.tell({0, 2}, "meet");
  platform::Socket socket;
  const Clock::time_point deadline = deadline_after(Seconds(60));
  const platform::Address coordinator(platform::Ip::loopback(), port);
  await([&] {
    return !error_of([&] { socket = platform::Socket::connect(coordinator, deadline); });
  });
  control::Bytes transcript(1 + sizeof(control::Challenge));
  socket.receive_all(std::span(transcript).subspan(1), deadline);
  control::Answer answer{.challenge = {.version = 99},
                         .guest = {control::Purpose::rendezvous, 1, 3}};
  control::append(transcript, answer.challenge);
  control::append(transcript, answer.guest);
  answer.signature = control::sign(control::key_from_text("shared"), transcript);
  socket.send_all(control::encode(answer), deadline);
  CHECK_NOTHROW(troupe.hear_failure({0, 2}, BOLTCCL_MISMATCH, {"rank 1 speaks protocol 99"}));
}

TEST_CASE("all ranks name a port that is down, and start once it is up") {
  CHECK_NOTHROW(on_thunderbolt([](Fabric fabric) {
    Troupe troupe({fabric, 4});
    troupe.cluster().inject({.kind = sim::FaultKind::port_down, .cable = 0});
    troupe.begin_joining(troupe.cast());
    troupe.hear_failure(troupe.cast(), BOLTCCL_LINK_FAILED,
                        {"rdma_en2 on host0", "rdma_en2 on host1", "the port is down"});
    troupe.cluster().repair();
    troupe.begin_joining(troupe.cast());
    troupe.hear_success(troupe.cast());
    troupe.run("sum 1");
    troupe.finish();
  }));
}

TEST_CASE("ranks in any order work, and hosts that take each other's rows are refused") {
  CHECK_NOTHROW(on_thunderbolt([](Fabric fabric) {
    Troupe troupe({fabric, 4});
    troupe.begin_joining({2, 0, 3, 1});
    troupe.hear_success(troupe.cast());
    troupe.run("sum 1 100000");
    troupe.finish();

    const auto swap_rows = [](int puppet, Command& /*command*/, Variables& variables) {
      if (puppet < 2) variables["BOLTCCL_RANK"] = std::to_string(1 - puppet);
    };
    Troupe misordered({.fabric = fabric, .adjust = swap_rows});
    misordered.begin_joining(misordered.cast());
    misordered.hear_failure(misordered.cast(), BOLTCCL_LINK_FAILED, {"rdma_en"});
    misordered.finish();
  }));
}

TEST_CASE("a cable that one host's file leaves out is refused on all ranks") {
  const Home home;
  const std::string file = home.path() + "/devices.json";
  std::ofstream(file) << R"([[null, null, "a"], [null, null, "a"], ["a", "b", null]])";
  const auto adjust = [&](int puppet, Command& /*command*/, Variables& variables) {
    if (puppet == 1) variables["BOLTCCL_HOSTFILE"] = file;
  };
  Troupe troupe({.fabric = Fabric::mesh, .size = 3, .adjust = adjust});
  troupe.begin_joining(troupe.cast());
  CHECK_NOTHROW(troupe.hear_failure(troupe.cast(), BOLTCCL_MISMATCH,
                                    {"rank 0 on host0 lists 1 cables to rank 1 on host1"}));
  troupe.finish();
}

TEST_CASE("a job on one host listens on loopback alone, and only during start-up") {
  const auto count_checked = [] {
    const std::vector<platform::Address> addresses = listening();
    for (const platform::Address& address : addresses) EXPECT(address.ip().is_loopback());
    return addresses.size();
  };
  const UniqueId id = make_unique_id();
  CHECK(count_checked() == 1);
  run_threads(1, [&](int /*rank*/) { const Communicator alone(id, 0, 1); });

  Table table(3);
  std::size_t most = 0;
  run_threads(3, [&](int rank) {
    const auto gather = [&](std::span<const std::byte> mine, std::span<std::byte> all) {
      if (rank == 0) most = std::max(most, count_checked());
      table.gather(rank, mine, all);
    };
    const Communicator world(gather, rank, 3, {.transport = "tcp"});
    world.barrier();
    EXPECT(listening().empty());
    world.barrier();
  });
  CHECK(most >= 2);
}

TEST_CASE("hosts with different key files are told how to share one, and can then join") {
  const std::array<Home, 2> homes;
  Troupe troupe = meeting_at(
      free_port(), 3, [&](int puppet) { return Variables{{"HOME", homes.at(puppet / 2).path()}}; });
  troupe.tell(troupe.cast(), "meet");
  troupe.hear_failure({2}, BOLTCCL_MISMATCH, {"different job keys; copy ~/.config/boltccl/key"});
  const fs::path copy = homes[1].key_file();
  CHECK(fs::status(copy).permissions() == (fs::perms::owner_read | fs::perms::owner_write));

  std::ofstream(copy) << " \n";
  troupe.tell({2}, "meet");
  troupe.hear_failure({2}, BOLTCCL_INVALID_SETTING, {"must hold 1 to 4096 bytes"});

  fs::copy_file(homes[0].key_file(), copy, fs::copy_options::overwrite_existing);
  fs::permissions(copy, fs::perms::group_read, fs::perm_options::add);
  troupe.tell({2}, "meet");
  troupe.hear_failure({2}, BOLTCCL_INVALID_SETTING, {"chmod 600"});

  fs::permissions(copy, fs::perms::group_read, fs::perm_options::remove);
  troupe.tell({2}, "meet");
  troupe.hear_success(troupe.cast());
  troupe.run("sum 1");
  troupe.finish();
}

}  // namespace boltccl::testing
