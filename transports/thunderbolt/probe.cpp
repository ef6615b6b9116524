#include "thunderbolt/probe.hpp"

#include <algorithm>
#include <thread>

#include "thunderbolt/conference.hpp"
#include "thunderbolt/connector.hpp"
#include "thunderbolt/pattern.hpp"

namespace boltccl::thunderbolt {
namespace {

// Checked traffic on a link, by calls that block. The link's own silence deadline ends every wait.
class Exercise {
 public:
  Exercise(StripedLink& link, Pairing& pairing, std::uint64_t& bytes_checked)
      : link_(link),
        pairing_(pairing),
        piece_bytes_(link.traits().piece_bytes),
        pattern_(piece_bytes_),
        bytes_checked_(bytes_checked) {}

  // Returns half of each round trip. Only the end that serves is sure to time a whole one.
  std::vector<double> rally(bool serves, std::uint32_t round_trips, std::uint64_t bytes) {
    std::vector<double> times(round_trips);
    for (double& time : times) {
      const Clock::time_point start = Clock::now();
      if (serves) send(bytes);
      receive(bytes);
      if (!serves) send(bytes);
      time = Seconds(Clock::now() - start).count() / 2;
    }
    return times;
  }

  double latency(bool serves, std::uint32_t round_trips) {
    if (round_trips == 0) return 0;
    std::vector<double> times = rally(serves, round_trips, word);
    const auto median = times.begin() + round_trips / 2;
    std::ranges::nth_element(times, median);
    return *median;
  }

  double rate(bool sends, std::uint64_t bytes) {
    sends ? receive(word) : send(word);  // the receiver is ready
    const Clock::time_point start = Clock::now();
    sends ? send(bytes) : receive(bytes);
    sends ? receive(word) : send(word);  // it has everything
    return static_cast<double>(bytes) / Seconds(Clock::now() - start).count();
  }

  // A low rate may be the fault of a busy processor. A send that is seen still waiting, with its
  // receive posted, can only be the fault of the wire.
  double ceiling(bool sends, std::uint64_t most_bytes) {
    const std::uint64_t burst = burst_pieces * piece_bytes_;
    double byte_time = 0;
    for (std::uint64_t left = std::min(most_bursts, most_bytes / burst); left > 0; --left) {
      sends ? send(burst) : receive(burst);
      if (sends) byte_time = watch_sends_leave(byte_time);
    }
    return byte_time > 0 ? 1 / byte_time : 0;
  }

  // From the start until the small lane, which carries keep-alives, last brought something.
  [[nodiscard]] std::int64_t microseconds_heard() const {
    return std::chrono::duration_cast<std::chrono::microseconds>(heard_ - start_).count();
  }

  void close() {
    while (!link_.close()) std::this_thread::yield();
  }

 private:
  static constexpr std::size_t word = 8;
  static constexpr std::uint64_t burst_pieces = 8;
  static constexpr std::uint64_t most_bursts = 16;

  // Returns the seconds that a byte is now known to take at least, given what was known before.
  // It polls seldom and only past that bound, since an empty poll may give the core away.
  double watch_sends_leave(double byte_time) {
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
      while (elapsed < due) elapsed = Clock::now() - start;
      if (waiting() <= 0) break;
      byte_time = elapsed.count() / bytes;
      if (elapsed > Seconds(0.01)) tend();
    }
    tend();
    return byte_time;
  }

  void send(std::uint64_t bytes) {
    for (; bytes > 0; ++pieces_sent_) {
      auto rest = pattern_.message(pieces_sent_, std::min<std::uint64_t>(bytes, piece_bytes_));
      bytes -= rest.size();
      while (!rest.empty()) {
        const std::optional<std::size_t> taken = link_.send({pieces_sent_, 0, 0}, rest);
        rest = rest.subspan(taken.value_or(0));
        if (!taken) wait();
      }
    }
    link_.flush();
  }

  void receive(std::uint64_t bytes) {
    for (; bytes > 0; ++pieces_received_) {
      const std::size_t piece = std::min<std::uint64_t>(bytes, piece_bytes_);
      for (std::size_t offset = 0; offset < piece;) {
        Envelope envelope;
        while (!link_.next(envelope)) wait();
        if (envelope.header[0] != pieces_received_ || envelope.bytes == 0 ||
            envelope.bytes > piece - offset ||
            !pattern_.matches(pieces_received_, offset, link_.view())) {
          fail(BOLTCCL_LINK_FAILED, "test data arrived altered. Reseat or replace the cable");
        }
        link_.release(envelope.bytes);
        offset += envelope.bytes;
        bytes_checked_ += envelope.bytes;
      }
      bytes -= piece;
    }
  }

  void wait() {
    if (++waits_ % 256 != 0) return;
    tend();
    std::this_thread::yield();
  }

  void tend() {
    const Clock::time_point now = Clock::now();
    const std::uint32_t arrived = link_.cables().front().small().arrived();
    if (std::exchange(arrived_, arrived) != arrived) heard_ = now;
    pairing_.check_peer();
    link_.tend(now);
  }

  StripedLink& link_;
  Pairing& pairing_;
  std::size_t piece_bytes_;
  Pattern pattern_;
  std::uint64_t& bytes_checked_;
  std::uint64_t pieces_sent_ = 0;
  std::uint64_t pieces_received_ = 0;
  std::uint64_t waits_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point heard_ = start_;
  std::uint32_t arrived_ = 0;
};

// Errors carry only words. Any that are not listed come from the port or the device.
boltccl_symptom_t symptom_in(std::string_view error) {
  const auto says = [&](std::initializer_list<std::string_view> phrases) {
    return std::ranges::any_of(
        phrases, [&](std::string_view each) { return error.find(each) != std::string_view::npos; });
  };
  if (error.empty()) return BOLTCCL_SYMPTOM_NONE;
  if (says({"arrived damaged", "arrived altered", "arrived twice", "damaged label",
            "bytes arrived as", "lost or repeated", "failed with status"})) {
    return BOLTCCL_SYMPTOM_DAMAGE;
  }
  if (says({"did not arrive", "did not leave", "nothing arrived"})) return BOLTCCL_SYMPTOM_SILENCE;
  return says({"cannot reach"}) ? BOLTCCL_SYMPTOM_UNREACHABLE : BOLTCCL_SYMPTOM_UNUSABLE;
}

void measure(Exercise& exercise, bool first, const ProbeEffort& effort, ProbeReport& report) {
  report.latency = exercise.latency(first, effort.round_trips);
  for (const bool sends : {first, !first}) {
    (sends ? report.send_rate : report.receive_rate) = exercise.rate(sends, effort.stream_bytes);
    const double ceiling = exercise.ceiling(sends, effort.stream_bytes);
    if (sends) report.send_ceiling = ceiling;
  }
  for (std::size_t point = 0; point < report.curve.size() && effort.curve_trips > 0; ++point) {
    const auto times = exercise.rally(first, effort.curve_trips, BOLTCCL_PROBE_CURVE_BYTES(point));
    if (first) report.curve[point] = std::ranges::min(times);
  }
  exercise.close();
}

void exercise_link(StripedLink& link, Pairing& pairing, const ProbeEffort& effort,
                   ProbeReport& report) {
  Conference conference(pairing, 0);
  Exercise exercise(link, pairing, report.bytes_checked);
  report.error =
      conference.run([&] { measure(exercise, conference.is_first(), effort, report); }).failure;
  if (report.error.empty()) return;
  report.symptom = symptom_in(conference.own_part(report.error));

  // An end that hears nothing gives up, and then its peer hears nothing either.
  const auto heard = conference.run([&] { return exercise.microseconds_heard(); });
  const Seconds longer = std::chrono::microseconds(heard.own - heard.peer);
  if (report.symptom == BOLTCCL_SYMPTOM_SILENCE && longer > pairing.timeout() / 2) {
    report.symptom = BOLTCCL_SYMPTOM_NONE;
  }
}

}  // namespace

ProbeReport probe(Pairing& pairing, const Options& options, const ProbeEffort& effort) {
  ProbeReport report;
  const Conference conference(pairing, 0);
  std::vector<std::string> setbacks;
  try {
    const std::unique_ptr<StripedLink> link = open_link(pairing, options, &setbacks);
    Cable& cable = link->cables().front();
    report.limits = cable.device().limits();
    report.bulk_bytes = cable.bulk() ? cable.bulk()->shape().slot_bytes : 0;
    exercise_link(*link, pairing, effort, report);
  } catch (const std::exception& error) {
    report.error = error.what();
    report.symptom = symptom_in(conference.own_part(report.error));
  }

  // A rebuild excuses a queue pair that was born dead, but not a cable that damaged a message.
  report.rebuilds = static_cast<std::uint32_t>(setbacks.size());
  const auto damage = std::ranges::find(setbacks, BOLTCCL_SYMPTOM_DAMAGE, symptom_in);
  if (report.error.empty() && damage != setbacks.end()) {
    report.error = fmt::format("{} failed a warm-up: {}", conference.cable_name(), *damage);
    report.symptom = symptom_in(conference.own_part(*damage));
  }
  return report;
}

}  // namespace boltccl::thunderbolt
