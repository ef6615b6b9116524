#include <dlfcn.h>
#include <netinet/in.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <functional>
#include <thread>

#include "end.hpp"
#include "support/catch.hpp"

namespace boltccl::sim::test {
namespace {

// A copy of this process that runs `work`. It is reaped only by the destructor.
class Forked {
 public:
  explicit Forked(const std::function<void()>& work) : id_(::fork()) {
    if (id_ != 0) return;
    const rlimit no_core_file = {};
    ::setrlimit(RLIMIT_CORE, &no_core_file);
    for (const int number : {SIGABRT, SIGSEGV}) std::signal(number, SIG_DFL);
    ::alarm(60);
    try {
      work();
    } catch (...) {
      ::_exit(1);
    }
    ::_exit(0);
  }
  Forked(const Forked&) = delete;
  Forked& operator=(const Forked&) = delete;
  ~Forked() {
    signal(SIGKILL);
    ::waitpid(id_, nullptr, 0);
  }

  void signal(int number) const {
    if (id_ > 0) ::kill(id_, number);
  }
  // Waits until it ends or stops. Returns the signal that did so, or else its exit status.
  [[nodiscard]] int wait(int events = WEXITED | WSTOPPED) const {
    siginfo_t info = {};
    return ::waitid(P_PID, id_, &info, events | WNOWAIT) == 0 ? info.si_status : -1;
  }

 private:
  pid_t id_;
};

std::string free_port() {
  const platform::Descriptor socket(::socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address = {};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t length = sizeof(address);
  REQUIRE(::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), length) == 0);
  REQUIRE(::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &length) == 0);
  return std::to_string(ntohs(address.sin_port));
}

constexpr int not_found = 127;

// The server if `server` is null, and otherwise its client.
void become_pingpong(Cluster& cluster, const std::string& port, const char* server) {
  cluster.enter(server ? 1 : 0);
  ::setenv("LD_PRELOAD", find_library().c_str(), 1);
  ::execlp("ibv_uc_pingpong", "ibv_uc_pingpong", "--gid-idx=1", "--iters=1000", "--port",
           port.c_str(), server, nullptr);
  ::_exit(not_found);
}

}  // namespace

TEST_CASE("limits are shared between processes, and a dead one gives its share back") {
  const Entered cluster(two_hosts(Profile::macos27_two));
  const End own("rdma_en2");
  const Forked other([] {
    const End end("rdma_en2");
    std::raise(SIGSTOP);
  });
  REQUIRE(other.wait() == SIGSTOP);
  CHECK(own.create_pair() == nullptr);
  CHECK(cluster.live_objects().total() == 10);
  CHECK(cluster.leaked_objects().total() == 0);

  other.signal(SIGKILL);
  REQUIRE(other.wait(WEXITED) == SIGKILL);
  CHECK(cluster.live_objects().total() == 5);
  CHECK(cluster.leaked_objects().total() == 5);
  ibv_qp* pair = own.create_pair();
  REQUIRE(pair != nullptr);
  ibv_destroy_qp(pair);
  CHECK(cluster.leaked_objects().queue_pairs == 1);
}

TEST_CASE("a peer's last message outlives it, and its death is silent") {
  Spec spec = two_hosts();
  spec.delay = GENERATE(true, false);
  const Entered cluster(spec);
  End own("rdma_en2");
  const platform::Mapping shared(platform::make_shared_memory(frame), frame);
  auto& peer_address = *reinterpret_cast<Address*>(shared.data());
  const Address own_address = own.address();
  const Forked peer([&] {
    const End end("rdma_en3");
    end.connect(own_address);
    peer_address = end.address();
    std::raise(SIGSTOP);
    end.send(77);
    std::raise(SIGKILL);
  });
  REQUIRE(peer.wait() == SIGSTOP);
  own.connect(peer_address);
  peer.signal(SIGCONT);
  REQUIRE(peer.wait(WEXITED) == SIGKILL);

  own.receive(frame);
  CHECK(own.wait().byte_len == 77);
  own.send(1);
  CHECK(own.poll().empty());
  CHECK(own.port().state == IBV_PORT_ACTIVE);
  own.release();
  CHECK(cluster.broken() == "release_after_loss");
}

TEST_CASE("a broken rule ends the process, and is on record") {
  Spec spec = two_hosts();
  spec.abort_on_violation = true;
  const Entered cluster(spec);
  const Forked rank([] { End("rdma_en2").receive(frame); });
  CHECK(rank.wait() == SIGABRT);
  CHECK(cluster.broken() == "early_receive");
}

TEST_CASE("a post can crash once the cable is out, and what is left there is no leak") {
  Entered cluster;
  cluster.inject({.kind = FaultKind::crash_in_post, .host = 0, .after = 3});
  const Forked rank([&] {
    const Link link(cluster, 0);
    link.connect();
    for (int message = 0; message < 5; ++message) carries(link.a, link.b);
  });
  CHECK(rank.wait() == SIGSEGV);
  CHECK(cluster.counters().messages == 3);
  CHECK(cluster.leaked_objects().total() == 0);
}

TEST_CASE("rdma-core's ibv_uc_pingpong runs unmodified") {
  if (::dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace") != nullptr) {
    WARN("skipped: a sanitized library cannot be preloaded into a plain program");
    return;
  }
  Spec spec = mesh(2);
  spec.profile = Profile::tn3205;
  Cluster cluster(spec);
  const std::string port = free_port();
  const Forked server([&] { become_pingpong(cluster, port, nullptr); });
  int status = 1;  // which the client gives until the server listens
  for (int attempt = 0; attempt < 100 && status == 1; ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    status = Forked([&] { become_pingpong(cluster, port, "127.0.0.1"); }).wait();
  }
  if (status == not_found) {
    WARN("skipped: ibv_uc_pingpong, of the package ibverbs-utils, is not installed");
    return;
  }
  REQUIRE(status == 0);
  CHECK(server.wait() == 0);
  CHECK(cluster.counters(0, 0).messages == 1000);
  CHECK(cluster.counters(0, 1).bytes == 1000 * frame);
  CHECK(cluster.violations().empty());
}

}  // namespace boltccl::sim::test
