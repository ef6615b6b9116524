// Where ranks first meet. Each connects to one host, which then serves them rounds of all-gather.
#pragma once

#include <atomic>
#include <map>
#include <thread>
#include <vector>

#include "control/door.hpp"
#include "control/frames.hpp"

namespace boltccl::bootstrap {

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
  [[nodiscard]] std::string absentees() const;

  std::optional<control::Door> door_;
  int size_ = 0;
  std::multimap<int, Seat> seats_;
  std::string announced_;
  // A job that cannot start waits a little for its other ranks, so that they too learn why.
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

  std::vector<control::Bytes> all_gather(const control::Bytes& mine);
  [[nodiscard]] const platform::Socket& socket() const { return stream_.socket(); }

 private:
  int rank_;
  Seconds patience_;
  control::FrameStream stream_;
};

}  // namespace boltccl::bootstrap
