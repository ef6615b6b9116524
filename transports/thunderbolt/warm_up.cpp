#include "thunderbolt/warm_up.hpp"

#include <thread>

#include "thunderbolt/pattern.hpp"

namespace boltccl::thunderbolt {
namespace {

// Sends and receives until the lane has carried `total` messages each way since it was connected.
class Round {
 public:
  Round(Cable& cable, Lane& lane, const Pattern& pattern, std::uint32_t total)
      : cable_(cable), lane_(lane), pattern_(pattern), total_(total), checked_(lane.arrived()) {}

  // False if it gave up because nothing happened for so long.
  bool run(Seconds patience) {
    Clock::time_point last_progress = Clock::now();
    while (checked_ < total_ || lane_.sent() < total_ || lane_.unfinished() > 0) {
      const Clock::time_point now = Clock::now();
      send();
      if (cable_.reap()) {
        check_arrivals();
        last_progress = Clock::now();
      } else if (now - last_progress > patience) {
        return false;
      } else if (now - last_progress > std::chrono::microseconds(200)) {
        std::this_thread::sleep_for(std::chrono::microseconds(50));
      }
    }
    return true;
  }

  [[noreturn]] void fail_as_incomplete() const {
    fail(BOLTCCL_SYMPTOM_SILENCE, "{} test messages of {} KiB did not {}",
         checked_ < total_ ? total_ - checked_ : total_ - lane_.sent() + lane_.unfinished(),
         lane_.shape().slot_bytes >> 10, checked_ < total_ ? "arrive" : "leave");
  }

 private:
  void send() {
    while (lane_.sent() < total_ && lane_.free_sends() > 0) {
      Label label = {.is_data = 1};
      lane_.stage(label, pattern_.message(lane_.sent(), lane_.shape().payload_bytes()), false);
    }
    lane_.post_sends();
  }

  void check_arrivals() {
    for (; const Label* label = lane_.front(); lane_.pop()) {
      if (!pattern_.matches(checked_++, 0, payload_of(*label))) {
        fail(BOLTCCL_SYMPTOM_DAMAGE, "a test message of {} KiB arrived damaged",
             lane_.shape().slot_bytes >> 10);
      }
    }
  }

  Cable& cable_;
  Lane& lane_;
  const Pattern& pattern_;
  std::uint32_t total_;
  std::uint32_t checked_;
};

}  // namespace

WarmUp warm_up(Conference& conference, Cable& cable, Lane& lane, Seconds patience) {
  struct Progress {
    std::uint8_t done = 0;
  };
  const Pattern pattern(lane.shape().payload_bytes());
  for (const std::uint32_t count : {1U, lane.shape().receives}) {
    const auto posted = conference.run([&] { lane.post_receives(count); });
    if (posted.failed_ends > 0) return {posted.failure, posted.failed_ends};

    Round round(cable, lane, pattern, lane.sent() + count);
    // The first wait may only show that the peer was slow to start. After it, both have started.
    const auto first = conference.run([&] { return Progress{round.run(patience)}; });
    if (first.failed_ends > 0) return {first.failure, first.failed_ends};
    if (first.own.done && first.peer.done) continue;
    const auto second = conference.run([&] {
      if (!round.run(patience)) round.fail_as_incomplete();
    });
    if (second.failed_ends > 0) return {second.failure, second.failed_ends};
  }
  return {};
}

}  // namespace boltccl::thunderbolt
