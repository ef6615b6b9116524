// What TCP allows with no library at all: two ranks spin on one bare socket, and an all-reduce then
// folds with boltccl's own kernel. Start it with `boltccl run -n 2`.
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include "kernels/fold.hpp"
#include "peer.hpp"
#include "platform/descriptor.hpp"
#include "platform/fail.hpp"

namespace {

using boltccl::fail_system;
using boltccl::platform::Descriptor;
using boltccl::timing::Call;
using boltccl::timing::Kind;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) throw std::invalid_argument("start this with boltccl run -n 2");
  return value;
}

void enable(const Descriptor& socket, int level, int option) {
  const int on = 1;
  if (::setsockopt(socket.get(), level, option, &on, sizeof on) != 0) fail_system("set an option");
}

Descriptor meet(int rank) {
  const std::string coordinator = variable("BOLTCCL_COORDINATOR");
  const int port = std::stoi(coordinator.substr(coordinator.rfind(':') + 1));
  sockaddr_in loopback{};
  loopback.sin_family = AF_INET;
  loopback.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  loopback.sin_port = htons(static_cast<std::uint16_t>(port));
  const auto* address = reinterpret_cast<const sockaddr*>(&loopback);

  for (int attempt = 0; attempt < 5000; ++attempt) {
    Descriptor socket(::socket(AF_INET, SOCK_STREAM, 0));
    if (!socket) fail_system("open a socket");
    if (rank == 0) {
      enable(socket, SOL_SOCKET, SO_REUSEADDR);
      if (::bind(socket.get(), address, sizeof loopback) != 0) fail_system("bind");
      if (::listen(socket.get(), 1) != 0) fail_system("listen");
      return Descriptor(::accept(socket.get(), nullptr, nullptr));
    }
    if (::connect(socket.get(), address, sizeof loopback) == 0) return socket;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  fail_system("reach rank 0");
}

class BareSocket final : public boltccl::bench::Peer {
 public:
  BareSocket() {
    if (variable("BOLTCCL_WORLD_SIZE") != "2") throw std::invalid_argument("this needs two ranks");
    socket_ = meet(rank_);
    enable(socket_, IPPROTO_TCP, TCP_NODELAY);
    ::fcntl(socket_.get(), F_SETFL, O_NONBLOCK);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return 2; }
  void arrange(boltccl::bench::Arrangement /*arrangement*/) override {}

  void call(const Call& call) override {
    if (call.input.type != BOLTCCL_FLOAT32) throw std::invalid_argument("this takes only float32");
    const auto in =
        std::as_bytes(std::span(static_cast<const float*>(call.input.data), call.input.count));
    const auto out =
        std::as_writable_bytes(std::span(static_cast<float*>(call.output.data), call.output.count));
    if (call.kind == Kind::broadcast) {
      exchange(in, call.seat.root == rank_ ? out.first(0) : out);
    } else if (call.kind == Kind::all_reduce && !call.in_place) {
      exchange(in, out);
      const std::array<const std::byte*, 2> inputs = {in.data(), out.data()};
      fold_({out.data(), inputs.data(), inputs.size(), out.size()});
    } else if (call.kind == Kind::all_gather && !call.in_place) {
      exchange(in, out.subspan((1 - rank_) * in.size(), in.size()));
      std::ranges::copy(in, out.subspan(rank_ * in.size()).begin());
    } else {
      throw std::invalid_argument("this has broadcast, and all_reduce and all_gather out of place");
    }
  }

  void barrier() override {
    double nothing = 0;
    agree({&nothing, 1});
  }

  void agree(std::span<double> times) override {
    std::vector<double> theirs(times.size());
    exchange(std::as_bytes(times), std::as_writable_bytes(std::span(theirs)));
    for (std::size_t i = 0; i < times.size(); ++i) times[i] = std::max(times[i], theirs[i]);
  }

 private:
  static std::size_t moved(ssize_t result) {
    if (result > 0) return static_cast<std::size_t>(result);
    if (result == 0) throw std::runtime_error("the other rank has gone");
    if (errno != EAGAIN && errno != EINTR) fail_system("use the socket");
    return 0;
  }

  void exchange(std::span<const std::byte> unsent, std::span<std::byte> unfilled) const {
    constexpr std::size_t most = std::size_t{1} << 30;  // macOS refuses more than INT_MAX
    while (!unsent.empty() || !unfilled.empty()) {
      if (const std::size_t bytes = std::min(unsent.size(), most)) {
        unsent = unsent.subspan(moved(::send(socket_.get(), unsent.data(), bytes, 0)));
      }
      if (const std::size_t bytes = std::min(unfilled.size(), most)) {
        unfilled = unfilled.subspan(moved(::recv(socket_.get(), unfilled.data(), bytes, 0)));
      }
    }
  }

  int rank_ = std::stoi(variable("BOLTCCL_RANK"));
  boltccl::kernels::Fold fold_ = boltccl::kernels::find_fold(BOLTCCL_FLOAT32, BOLTCCL_SUM);
  Descriptor socket_;
};

}  // namespace

int main(int argc, char** argv) {
  return boltccl::bench::time_peer({argv, argv + argc},
                                   [] { return std::make_unique<BareSocket>(); });
}
