// The ranks together: they run probes, and tell each other what they saw.
#pragma once

#include <boltccl/boltccl.hpp>

#include <algorithm>
#include <array>
#include <deque>
#include <vector>

#include "command/ring_test/survey.hpp"
#include "platform/clock.hpp"

namespace boltccl::command::ring_test {

// What one end of a probe found. It travels as bytes.
struct Reading {
  enum class Outcome : std::uint8_t { rank_lost, passed, failed, hung, cancelled };

  Outcome outcome = Outcome::rank_lost;
  boltccl_probe_t probe = BOLTCCL_PROBE_INIT;
  std::array<char, 1024> error = {};
};

using Readings = std::array<Reading, 2>;

inline auto count_of(const Readings& readings, Reading::Outcome outcome) {
  return std::ranges::count(readings, outcome, &Reading::outcome);
}

inline auto count_of(const Readings& readings, boltccl_symptom_t symptom) {
  return std::ranges::count(readings, symptom,
                            [](const Reading& each) { return each.probe.symptom; });
}

// An end that gives up on a stuck probe also cancels it, and its peer may see only that.
inline bool was_cancelled(const Readings& readings) {
  return count_of(readings, Reading::Outcome::cancelled) > 0 &&
         count_of(readings, Reading::Outcome::hung) == 0;
}

// While it exists, SIGINT and SIGTERM only cancel the probes, so that no probe dies with receives
// posted.
class Team {
 public:
  Team(Communicator comm, Survey& survey);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  // Probes all of `links` at once. Ranks that die are added to the survey, and the rest carry on.
  std::vector<Readings> probe(const std::vector<Ends>& links, const boltccl_probe_t& effort);

  // These three are alike on every rank, as of the last probe.
  [[nodiscard]] bool is_told_to_stop() const { return told_to_stop_; }
  [[nodiscard]] Seconds elapsed() const { return elapsed_; }
  [[nodiscard]] bool anyone_hangs() const { return anyone_hangs_; }

  [[nodiscard]] bool speaks() const { return comms_.back().rank() == 0; }
  [[nodiscard]] bool holds(const Ends& ends) const;
  [[nodiscard]] bool has_hung_probes() const { return has_hung_probes_; }

 private:
  void share(const std::vector<Ends>& links, std::vector<Readings>& readings);
  void shrink();

  Survey& survey_;
  int rank_;
  std::deque<Communicator> comms_;  // the last is current; a hung probe may hold an earlier one
  std::vector<int> members_;        // the first rank of each of its ranks
  std::uint32_t probes_ = 0;
  Clock::time_point start_ = Clock::now();
  Seconds elapsed_{};
  bool told_to_stop_ = false;
  bool has_hung_probes_ = false;
  bool anyone_hangs_ = false;
};

}  // namespace boltccl::command::ring_test
