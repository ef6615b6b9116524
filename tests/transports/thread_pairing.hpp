// Pairs two threads of one process, so that a transport can be tested without the library.
#pragma once

#include <boltccl/transport.hpp>

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>

namespace boltccl::contract {

using Clock = std::chrono::steady_clock;

// Only a broken transport comes near it.
inline constexpr std::chrono::seconds patience{30};

inline std::array<int, 2> connected_sockets(Pairing::Socket kind) {
  std::array<int, 2> ends = {-1, -1};
  bool made = false;
  if (kind == Pairing::Socket::local) {
    made = ::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0;
  } else {
    sockaddr_in address = {};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t length = sizeof address;
    const int listener = ::socket(AF_INET, SOCK_STREAM, 0);
    ends[0] = ::socket(AF_INET, SOCK_STREAM, 0);
    made = ::bind(listener, generic, length) == 0 && ::listen(listener, 1) == 0 &&
           ::getsockname(listener, generic, &length) == 0 &&
           ::connect(ends[0], generic, length) == 0;
    if (made) ends[1] = ::accept(listener, nullptr, nullptr);
    ::close(listener);
  }
  if (!made || ends[1] < 0) throw Error(BOLTCCL_SYSTEM_ERROR, "cannot connect two sockets");
  for (const int end : ends) ::fcntl(end, F_SETFL, O_NONBLOCK);
  return ends;
}

// Where the two ends meet.
class Meeting {
 public:
  Meeting(std::array<Endpoint, 2> endpoints, std::chrono::duration<double> timeout)
      : endpoints_(std::move(endpoints)), timeout_(timeout) {}

  // Calls work(side, pairing) for sides 0 and 1 at once, and returns when both have ended.
  template <class Work>
  auto run(Work work) {
    gone_ = {};
    notes_ = {};
    const auto start = [&](int side) {
      return std::async(std::launch::async, [&work, this, side] {
        End end(*this, side);
        return work(side, static_cast<Pairing&>(end));
      });
    };
    std::array outcomes = {start(0), start(1)};
    for (const auto& outcome : outcomes) outcome.wait();
    return outcomes;
  }

  // What side 0 has logged.
  [[nodiscard]] const std::string& log() const { return log_; }

 private:
  class End final : public Pairing {
   public:
    End(Meeting& meeting, int side) : meeting_(meeting), side_(side) {}
    ~End() override {
      const std::lock_guard lock(meeting_.mutex_);
      meeting_.gone_[side_] = true;
      meeting_.changed_.notify_all();
    }

    [[nodiscard]] const Endpoint& self() const override { return meeting_.endpoints_[side_]; }
    [[nodiscard]] const Endpoint& peer() const override { return meeting_.endpoints_[1 - side_]; }
    [[nodiscard]] std::chrono::duration<double> timeout() const override {
      return meeting_.timeout_;
    }

    std::vector<std::byte> exchange(std::span<const std::byte> note) override {
      std::unique_lock lock(meeting_.mutex_);
      meeting_.notes_[1 - side_].emplace_back(note.begin(), note.end());
      meeting_.changed_.notify_all();
      auto& inbox = meeting_.notes_[side_];
      meeting_.changed_.wait_for(lock, patience,
                                 [&] { return !inbox.empty() || meeting_.gone_[1 - side_]; });
      if (inbox.empty()) throw Error(BOLTCCL_PEER_LOST, "the peer left the pairing");
      std::vector<std::byte> reply = std::move(inbox.front());
      inbox.pop_front();
      return reply;
    }

    int open_socket(Socket kind) override {
      std::array<int, 2> ends = side_ == 0 ? connected_sockets(kind) : std::array<int, 2>{};
      const std::vector<std::byte> reply = exchange(std::as_bytes(std::span(ends)));
      if (side_ == 1) std::memcpy(ends.data(), reply.data(), sizeof ends);
      return ends[side_];
    }

    void log(std::string_view line) override {
      if (side_ == 0) meeting_.log_.append(line).append("\n");
    }

   private:
    Meeting& meeting_;
    int side_;
  };

  std::array<Endpoint, 2> endpoints_;
  std::chrono::duration<double> timeout_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::array<std::deque<std::vector<std::byte>>, 2> notes_;
  std::array<bool, 2> gone_ = {};
  std::string log_;
};

}  // namespace boltccl::contract
