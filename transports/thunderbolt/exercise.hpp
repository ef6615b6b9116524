#pragma once

#include <vector>

#include "thunderbolt/pattern.hpp"
#include "thunderbolt/probe.hpp"
#include "thunderbolt/striped_link.hpp"

namespace boltccl::thunderbolt {

// Checked traffic on a link, by calls that block. The link's own silence deadline ends every wait.
// Each call is one step, which the end that sends first cuts short when it has lasted too long.
class Exercise {
 public:
  // Thrown by any step once the effort's watcher has said to stop.
  struct Cancelled {};

  Exercise(StripedLink& link, Pairing& pairing, const ProbeEffort& effort, ProbeReport& report);

  // Returns half of each round trip. Only the end that serves is sure to time a whole one.
  std::vector<double> rally(bool serves, std::uint32_t round_trips, std::uint64_t bytes);
  double latency(bool serves, std::uint32_t round_trips);
  double rate(bool sends, std::uint64_t bytes);
  double ceiling(bool sends, std::uint64_t most_bytes);
  // Returns false if it was told to stop, and the link would not close soon after.
  bool close();

  [[nodiscard]] bool is_cancelled() const { return is_cancelled_; }
  // From the start until the small lane, which carries keep-alives, last brought something.
  [[nodiscard]] std::int64_t microseconds_heard() const {
    return std::chrono::duration_cast<std::chrono::microseconds>(heard_ - start_).count();
  }

 private:
  void begin_step(bool leads);
  double watch_sends_leave(double byte_time);
  // Both return the bytes that they moved, which are fewer if the step was cut.
  std::uint64_t send(std::uint64_t bytes);
  std::uint64_t receive(std::uint64_t bytes);
  void wait();
  void tend_if_due();
  bool is_told_to_stop();

  StripedLink& link_;
  Pairing& pairing_;
  const ProbeEffort& effort_;
  ProbeReport& report_;
  std::size_t piece_bytes_;
  Pattern pattern_;
  std::uint64_t pieces_sent_ = 0;
  std::uint64_t pieces_received_ = 0;
  std::uint64_t waits_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point heard_ = start_;
  Clock::time_point tended_ = start_;
  Clock::time_point cut_at_ = Clock::time_point::max();
  std::uint32_t arrived_ = 0;
  bool is_cut_ = false;
  bool is_cancelled_ = false;
};

}  // namespace boltccl::thunderbolt
