#include "thunderbolt/exercise.hpp"

#include <algorithm>
#include <thread>

#include "thunderbolt/symptom.hpp"

namespace boltccl::thunderbolt {
namespace {

constexpr std::size_t word_bytes = 8;
constexpr std::uint64_t burst_pieces = 8;
constexpr std::uint64_t most_bursts = 16;
constexpr std::chrono::milliseconds tending_interval{5};
// The launcher waits a little longer than this.
constexpr Seconds time_to_close{2};

}  // namespace

Exercise::Exercise(StripedLink& link, Pairing& pairing, const ProbeEffort& effort,
                   ProbeReport& report)
    : link_(link),
      pairing_(pairing),
      effort_(effort),
      report_(report),
      piece_bytes_(link.traits().piece_bytes),
      pattern_(piece_bytes_) {}

std::vector<double> Exercise::rally(bool serves, std::uint32_t round_trips, std::uint64_t bytes) {
  std::vector<double> times;
  times.reserve(round_trips);
  for (begin_step(serves); times.size() < round_trips;) {
    const Clock::time_point start = Clock::now();
    serves ? send(bytes) : receive(bytes);
    if (is_cut_) break;
    serves ? receive(bytes) : send(bytes);
    times.push_back(Seconds(Clock::now() - start).count() / 2);
  }
  return times;
}

double Exercise::latency(bool serves, std::uint32_t round_trips) {
  std::vector<double> times = rally(serves, round_trips, word_bytes);
  if (times.empty()) return 0;
  const auto median = times.begin() + std::ssize(times) / 2;
  std::ranges::nth_element(times, median);
  return *median;
}

double Exercise::rate(bool sends, std::uint64_t bytes) {
  const auto acknowledge = [&] {
    begin_step(false);
    sends ? receive(word_bytes) : send(word_bytes);
  };
  acknowledge();  // the receiver is ready
  begin_step(sends);
  const Clock::time_point start = Clock::now();
  const std::uint64_t moved = sends ? send(bytes) : receive(bytes);
  acknowledge();  // it has everything
  return static_cast<double>(moved) / Seconds(Clock::now() - start).count();
}

// A low rate may be the fault of a busy processor. A send that is seen still waiting, with its
// receive posted, can only be the fault of the wire.
double Exercise::ceiling(bool sends, std::uint64_t most_bytes) {
  const std::uint64_t burst = burst_pieces * piece_bytes_;
  double byte_time = 0;
  begin_step(sends);
  for (std::uint64_t left = std::min(most_bursts, most_bytes / burst); left > 0 && !is_cut_;
       --left) {
    sends ? send(burst) : receive(burst);
    if (sends) byte_time = watch_sends_leave(byte_time);
  }
  return byte_time > 0 ? 1 / byte_time : 0;
}

bool Exercise::close() {
  Clock::time_point deadline = Clock::time_point::max();
  while (!link_.close()) {
    if (is_told_to_stop()) deadline = std::min(deadline, deadline_after(time_to_close));
    if (Clock::now() >= deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

void Exercise::begin_step(bool leads) {
  is_cut_ = false;
  const bool may_cut = leads && effort_.longest_step > Seconds::zero();
  cut_at_ = may_cut ? deadline_after(effort_.longest_step) : Clock::time_point::max();
}

// Returns the seconds that a byte is now known to take at least, given what was known before.
// It polls seldom and only past that bound, since an empty poll may give the core away.
double Exercise::watch_sends_leave(double byte_time) {
  Cable& cable = link_.cables().front();
  const Lane& lane = cable.lanes().back();
  const std::uint32_t last = lane.sent();
  const auto waiting = [&] {
    cable.poll();
    return lead(last, lane.sent() - lane.unfinished());
  };
  const double bytes = waiting() * static_cast<double>(lane.shape().slot_bytes);
  const Clock::time_point start = Clock::now();
  while (bytes > 0) {
    const Seconds known(bytes * byte_time);
    const Seconds due = known + std::clamp(known / 16, Seconds(1e-6), Seconds(1e-3));
    Seconds elapsed{};
    while (elapsed < due) {
      if (elapsed > Seconds(0.01)) tend_if_due();
      elapsed = Clock::now() - start;
    }
    if (waiting() <= 0) break;
    byte_time = elapsed.count() / bytes;
    if (elapsed > Seconds(0.01)) tend_if_due();
  }
  tend_if_due();
  return byte_time;
}

// A header holds the number of its piece, and whether that piece cuts the step.
std::uint64_t Exercise::send(std::uint64_t bytes) {
  std::uint64_t moved = 0;
  for (; moved < bytes && !is_cut_; ++pieces_sent_, ++report_.progress) {
    is_cut_ = Clock::now() >= cut_at_;
    auto rest =
        pattern_.message(pieces_sent_, std::min<std::uint64_t>(bytes - moved, piece_bytes_));
    moved += rest.size();
    while (!rest.empty()) {
      const auto taken = link_.send({pieces_sent_, is_cut_ ? 1U : 0U, 0}, rest);
      rest = rest.subspan(taken.value_or(0));
      if (!taken) wait();
    }
  }
  link_.flush();
  return moved;
}

std::uint64_t Exercise::receive(std::uint64_t bytes) {
  std::uint64_t moved = 0;
  for (; moved < bytes && !is_cut_; ++pieces_received_, ++report_.progress) {
    tend_if_due();  // an end that cannot keep up never waits
    const std::size_t piece = std::min<std::uint64_t>(bytes - moved, piece_bytes_);
    for (std::size_t offset = 0; offset < piece;) {
      Envelope envelope;
      while (!link_.next(envelope)) wait();
      if (envelope.header[0] != pieces_received_ || envelope.bytes == 0 ||
          envelope.bytes > piece - offset ||
          !pattern_.matches(pieces_received_, offset, link_.view())) {
        fail(BOLTCCL_SYMPTOM_DAMAGE, "test data arrived altered. Reseat or replace the cable");
      }
      is_cut_ = envelope.header[1] != 0;
      link_.release(envelope.bytes);
      offset += envelope.bytes;
      report_.bytes_checked += envelope.bytes;
    }
    moved += piece;
  }
  return moved;
}

void Exercise::wait() {
  tend_if_due();
  if (++waits_ % 256 == 0) std::this_thread::yield();
}

// By the clock and not by turns, since on a busy host one turn can take very long.
void Exercise::tend_if_due() {
  const Clock::time_point now = Clock::now();
  if (now - tended_ < tending_interval) return;
  tended_ = now;
  const std::uint32_t arrived = link_.cables().front().small().arrived();
  if (std::exchange(arrived_, arrived) != arrived) heard_ = now;
  pairing_.check_peer();
  link_.tend(now);
  if (is_told_to_stop()) throw Cancelled{};
}

bool Exercise::is_told_to_stop() {
  is_cancelled_ = is_cancelled_ || effort_.should_stop(report_.progress);
  return is_cancelled_;
}

}  // namespace boltccl::thunderbolt
