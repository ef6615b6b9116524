// Where ranks first meet. Each connects to one host, which then serves them rounds of all-gather.
#pragma once

#include <atomic>
#include <map>
#include <thread>
#include <vector>

#include "control/door.hpp"
#include "control/frames.hpp"

namespace boltccl::bootstrap {

// A job that cannot start waits this long for its other ranks, so that they too learn why.
inline constexpr Seconds straggler_patience{2};

// What the host sends: the parts of a round, a failure, or news of who is still awaited. Guests
// send Mail.
struct Bulletin {
  std::vector<control::Bytes> parts = {};
  control::Outcome failure = {};
  std::string awaited = {};

  auto fields() { return std::tie(parts, failure, awaited); }
};

// Serves one start-up, on a thread of its own. It stops listening once all ranks have come.
class RendezvousHost {
 public:
  RendezvousHost(std::vector<platform::Listener> listeners, const control::Key& key);
  RendezvousHost(const RendezvousHost&) = delete;
  RendezvousHost& operator=(const RendezvousHost&) = delete;
  ~RendezvousHost();

  [[nodiscard]] bool finished() const { return finished_; }

 private:
  struct Seat {
    control::FrameStream stream;
    std::optional<control::Bytes> part;
  };

  void serve();
  void seat(control::Guest guest);
  void serve_round();
  void refuse(const Error& failure);
  [[nodiscard]] std::string absentees() const;

  std::optional<control::Door> door_;
  int size_ = 0;
  std::multimap<int, Seat> seats_;
  std::string announced_;
  std::optional<Error> refusal_;
  Clock::time_point refuse_at_;
  std::atomic<bool> finished_ = false;
  platform::Bell stop_;
  std::thread thread_;
};

class RendezvousGuest {
 public:
  // A host that has started on this machine answers at once, or never will.
  enum class Host : std::uint8_t { awaited, started_here };

  // Tries the addresses until the host answers at one.
  RendezvousGuest(const std::vector<platform::Address>& addresses, const control::Key& key,
                  int rank, int size, Seconds patience, Host host);
  RendezvousGuest(platform::Socket to_host, int rank, int size, Seconds patience)
      : rank_(rank), size_(size), patience_(patience), stream_(std::move(to_host)) {}

  std::vector<control::Bytes> all_gather(const control::Bytes& mine);
  // Takes in what the host has sent, without waiting. Throws if start-up has failed elsewhere.
  void listen();
  // Makes it fail everywhere else.
  void quit(const Error& cause);
  [[nodiscard]] const platform::Socket& socket() const { return stream_.socket(); }

 private:
  bool await_parts(Seconds patience);

  int rank_;
  int size_;
  Seconds patience_;
  control::FrameStream stream_;
  std::vector<control::Bytes> parts_;
  std::string awaited_;
  bool has_ended_ = false;
};

}  // namespace boltccl::bootstrap
