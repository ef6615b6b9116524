#include "thunderbolt/probe.hpp"

#include <algorithm>

#include "thunderbolt/conference.hpp"
#include "thunderbolt/connector.hpp"
#include "thunderbolt/exercise.hpp"

namespace boltccl::thunderbolt {
namespace {

// Counts each note from the peer as progress, since opening a link moves no test data.
class CountingPairing final : public Pairing {
 public:
  CountingPairing(Pairing& inner, const ProbeEffort& effort, std::uint64_t& progress)
      : inner_(inner), effort_(effort), progress_(progress) {}

  [[nodiscard]] const Endpoint& self() const override { return inner_.self(); }
  [[nodiscard]] const Endpoint& peer() const override { return inner_.peer(); }
  [[nodiscard]] Seconds timeout() const override { return inner_.timeout(); }
  int open_socket(Socket kind) override { return inner_.open_socket(kind); }
  void check_peer() override { inner_.check_peer(); }
  void log(std::string_view line) override { inner_.log(line); }

  std::vector<std::byte> exchange(std::span<const std::byte> note) override {
    std::vector<std::byte> reply = inner_.exchange(note);
    effort_.should_stop(++progress_);  // asked again where stopping is safe
    return reply;
  }

 private:
  Pairing& inner_;
  const ProbeEffort& effort_;
  std::uint64_t& progress_;
};

class Probe {
 public:
  Probe(Pairing& pairing, const ProbeEffort& effort)
      : effort_(effort), pairing_(pairing, effort, report_.progress), conference_(pairing_, 0) {}

  ProbeReport run(const Options& options) {
    std::unique_ptr<StripedLink> link;
    try {
      stop_if_asked();
      link = open_link(pairing_, options, [&](const Fault& setback) {
        stop_if_asked();
        setbacks_.push_back(setback);
      });
      Cable& cable = link->cables().front();
      report_.limits = cable.device().limits();
      report_.bulk_bytes = cable.bulk() ? cable.bulk()->shape().slot_bytes : 0;
      exercise(*link);
      if (report_.error.empty()) review_setbacks();
    } catch (const Exercise::Cancelled&) {
      report_.is_cancelled = true;
    } catch (const Error& error) {
      report_.error = error.what();
      // A pulled cable can crash the peer, whose death is then the first that this end hears of it.
      const bool is_out =
          link && !link->cables().empty() && !link->cables().front().device().is_plugged_in();
      report_.symptom = is_out ? BOLTCCL_SYMPTOM_UNPLUGGED : symptom_of(error);
    }
    report_.rebuilds = static_cast<std::uint32_t>(setbacks_.size());
    return report_;
  }

 private:
  // For moments at which nothing is posted.
  void stop_if_asked() {
    const auto asked = conference_.run([&] { return effort_.should_stop(report_.progress); });
    if (asked.own || asked.peer) throw Exercise::Cancelled{};
  }

  void measure(Exercise& exercise) {
    const bool first = conference_.is_first();
    report_.latency = exercise.latency(first, effort_.round_trips);
    for (const bool sends : {first, !first}) {
      (sends ? report_.send_rate : report_.receive_rate) =
          exercise.rate(sends, effort_.stream_bytes);
      const double ceiling = exercise.ceiling(sends, effort_.stream_bytes);
      if (sends) report_.send_ceiling = ceiling;
    }
    for (std::size_t point = 0; point < report_.curve.size() && effort_.curve_trips > 0; ++point) {
      const auto times =
          exercise.rally(first, effort_.curve_trips, BOLTCCL_PROBE_CURVE_BYTES(point));
      if (times.empty()) break;
      if (first) report_.curve[point] = std::ranges::min(times);
    }
  }

  void exercise(StripedLink& link) {
    Exercise exercise(link, pairing_, effort_, report_);
    const auto outcome = conference_.run([&] {
      try {
        measure(exercise);
      } catch (const Exercise::Cancelled&) {
        pairing_.log("closing the link of a cancelled probe");
      }
      report_.is_left_open = !exercise.close();
    });
    // An end that stops waiting would make a dead cable look one-way.
    const auto cancelled = conference_.run([&] { return exercise.is_cancelled(); });
    if (cancelled.own || cancelled.peer) throw Exercise::Cancelled{};
    report_.error = outcome.failure;
    if (report_.error.empty()) return;
    report_.symptom = conference_.symptom();

    // An end that hears nothing gives up, and then its peer hears nothing either.
    const auto heard = conference_.run([&] { return exercise.microseconds_heard(); });
    const Seconds longer = std::chrono::microseconds(heard.own - heard.peer);
    if (report_.symptom == BOLTCCL_SYMPTOM_SILENCE && longer > pairing_.timeout() / 2) {
      report_.symptom = BOLTCCL_SYMPTOM_NONE;
    }
  }

  // A rebuild excuses a queue pair that was born dead, but not a cable that damaged a message.
  void review_setbacks() {
    if (setbacks_.empty()) return;
    const auto damage = conference_.run([&] {
      const auto found = std::ranges::find(setbacks_, BOLTCCL_SYMPTOM_DAMAGE, &Fault::symptom);
      return static_cast<std::size_t>(found - setbacks_.begin());
    });
    const std::size_t first = std::min(damage.own, damage.peer);
    if (first == setbacks_.size()) return;
    fail(setbacks_[first].symptom(), "{} failed a warm-up: {}", conference_.cable_name(),
         setbacks_[first].what());
  }

  const ProbeEffort& effort_;
  ProbeReport report_;
  CountingPairing pairing_;
  Conference conference_;
  std::vector<Fault> setbacks_;
};

}  // namespace

ProbeReport probe(Pairing& pairing, const Options& options, const ProbeEffort& effort) {
  return Probe(pairing, effort).run(options);
}

}  // namespace boltccl::thunderbolt
