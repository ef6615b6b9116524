// What only whole processes can show: death, exit, stopping, memory, other hosts and mpirun.
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "job.hpp"
#include "support/host.hpp"
#include "support/usage.hpp"

namespace boltccl::testing {
namespace {

using std::to_string;

int shared_memory_files() {
  std::error_code none_here;
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/dev/shm", none_here)) {
    if (contains(entry.path().string(), "boltccl")) ++count;
  }
  return count;
}

// Rank 0 is the hub. It forwards no packets, so the leaves cannot reach each other.
class Star {
 public:
  Star() {
    for (int leaf = 1; leaf < size; ++leaf)
      hosts_[0].cable_to(hosts_.at(leaf), network(leaf), "/24");
  }

  void start(Job& job, const Command& command) const {
    for (int rank = 0; rank < size; ++rank) {
      job.start(rank, hosts_.at(rank).inside(command),
                {{"BOLTCCL_COORDINATOR", (rank == 0 ? "0.0.0.0" : network(rank) + "1") + ":7000"}});
    }
  }

  static constexpr int size = 4;

 private:
  static std::string network(int leaf) { return "10.77." + to_string(leaf) + "."; }

  std::array<Host, size> hosts_;
};

}  // namespace

TEST_CASE("a rank that is killed is named by every survivor, and leaves nothing behind") {
  const int files = shared_memory_files();
  for (const char* transport : transports) {
    for (int victim = 0; victim < 3; ++victim) {
      CAPTURE(transport, victim);
      Job job(3, {{"BOLTCCL_TRANSPORT", transport}});
      job.start_all(actor("work"));
      job.await_output("ready");
      job[victim].signal(SIGKILL);
      for (const int rank : {(victim + 1) % 3, (victim + 2) % 3}) {
        const Ending ending = job[rank].finish();
        check_ending(ending, 1, "peer lost");
        check_ending(ending, 1, ": rank " + to_string(victim) + " on ");
      }
    }
  }
  CHECK(shared_memory_files() <= files);
}

TEST_CASE("a death fails only the communicators that hold that rank") {
  for (const char* transport : transports) {
    Job job(3, {{"BOLTCCL_TRANSPORT", transport}});
    job.start_all(actor("outlive"));
    job.await_output("split");
    job[2].signal(SIGKILL);
    for (const int rank : {0, 1}) check_ending(job[rank].finish(), 0, "");
  }
}

TEST_CASE("a rank that exits without destroying still delivers what it sent") {
  for (const char* transport : transports) {
    Job job(2, {{"BOLTCCL_TRANSPORT", transport}});
    job.start_all(actor("exit"));
    check_ending(job[0].finish(), 0, "");
    job[1].close_input();
    const Ending ending = job[1].finish();
    check_ending(ending, 1, "received\npeer lost");
    check_ending(ending, 1, "exited without closing");
  }
}

TEST_CASE("a communicator that a static destructor closes is closed in good order") {
  Job job(3);
  job.start_all(actor("static"));
  check_ending(job[2].finish(), 0, "");
  for (const int rank : {0, 1}) job[rank].close_input();
  for (const int rank : {0, 1}) check_ending(job[rank].finish(), 0, "exchanged 0");
}

TEST_CASE("exit() from inside a call ends the process") {
  Job job(2);
  job.start_all(actor("inside"));
  check_ending(job[0].finish(), 7, "");
  check_ending(job[1].finish(), 1, "rank 0");
}

TEST_CASE("a stopped rank is awaited until the timeout") {
  for (const char* transport : transports) {
    CAPTURE(transport);
    Job patient(3, {{"BOLTCCL_TRANSPORT", transport}});
    patient.start_all(actor("cue"));
    patient.await_output("ready");
    patient[1].signal(SIGSTOP);
    patient[0].close_input();
    pause(std::chrono::milliseconds(300));
    patient[1].signal(SIGCONT);
    patient.check_endings(0, "");

    Job strict(3, {{"BOLTCCL_TRANSPORT", transport},
                   {"BOLTCCL_TIMEOUT", "1.5"},
                   {"BOLTCCL_STARTUP_TIMEOUT", "60"}});
    strict.start_all(actor("work"));
    strict.await_output("ready");
    strict[1].signal(SIGSTOP);
    for (const int rank : {0, 2}) strict[rank].await_output(": rank 1 on ");
    strict[1].signal(SIGCONT);
    strict.check_endings(1, "silent for");
  }
}

TEST_CASE("a rank that stays out of the library past the timeout is not taken for lost") {
  Job job(2, {{"BOLTCCL_TIMEOUT", "1.5"}, {"BOLTCCL_STARTUP_TIMEOUT", "60"}});
  job.start_all(actor("cue"));
  job.await_output("ready");
  pause(std::chrono::seconds(2));
  job[0].close_input();
  job.check_endings(0, "");
}

TEST_CASE("five ranks use under 32 MiB each, with long messages and a late rank") {
  if (sanitized || !resident_bytes()) return skip("needs /proc, and no sanitizer");
  for (const char* transport : transports) {
    Job job(5, {{"BOLTCCL_TRANSPORT", transport}});
    job.start_all(actor("memory"));
    job.check_endings(0, "the library uses");
  }
}

TEST_CASE("ranks use shared memory within a host, and TCP between hosts") {
  if (!Host::is_possible()) return skip(needs_namespaces);
  for (const bool v6 : {false, true}) {
    CAPTURE(v6);
    const std::array<Host, 2> hosts;
    hosts[0].cable_to(hosts[1], v6 ? "fd77::" : "10.77.0.", v6 ? "/64" : "/24");
    const Variables meeting = {{"BOLTCCL_COORDINATOR", v6 ? "[fd77::1]:7000" : "10.77.0.1:7000"}};
    Job job(4, meeting);
    for (int rank = 0; rank < 4; ++rank) {
      job.start(rank, hosts.at(rank % 2).inside({RANDOM_PROGRAM, v6 ? "6" : "4", "100"}));
    }
    check_ending(job[0].finish(), 0, "links: self tcp shm tcp");
    check_ending(job[1].finish(), 0, "links: tcp self tcp shm");
    for (const int rank : {2, 3}) check_ending(job[rank].finish(), 0, "all results are right");

    Job forced(2, meeting + Variables{{"BOLTCCL_TRANSPORT", "shm"}});
    for (const int rank : {0, 1}) forced.start(rank, hosts.at(rank).inside(actor("hello")));
    forced.check_endings(1, "on different hosts");
  }
}

TEST_CASE("the hub of a star forwards data, and relays word of a death") {
  if (!Host::is_possible()) return skip(needs_namespaces);
  const Star star;
  for (const char* rank_order : {"0", "1"}) {
    Job job(Star::size, {{"BOLTCCL_RANK_ORDER", rank_order}});
    star.start(job, {RANDOM_PROGRAM, rank_order, "150"});
    job[1].await_output("links: tcp self none none");
    job.check_endings(0, "all results are right");
  }
  Job job(Star::size);
  star.start(job, actor("outlive"));
  job.await_output("split");
  job[3].signal(SIGKILL);
  for (const int rank : {0, 1, 2}) check_ending(job[rank].finish(), 0, "");
}

}  // namespace boltccl::testing
