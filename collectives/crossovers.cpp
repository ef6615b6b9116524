#include "collectives/crossovers.hpp"

#include <algorithm>
#include <limits>

#include "collectives/cost.hpp"

namespace boltccl::collectives {
namespace {

class Contest {
 public:
  Contest(const Topology& topology, std::span<const Candidate> candidates,
          std::optional<Algorithm> forced, bool rank_order) {
    for (std::size_t index = 0; index < candidates.size(); ++index) {
      const Candidate& candidate = candidates[index];
      const bool partial = candidate.sums == Sums::partial;
      if ((forced && candidate.algorithm != *forced) || (partial && rank_order)) continue;
      entrants_.push_back({index, partial ? least_bytes_for_partial_sums : 0,
                           CostModel(topology, candidate.pattern, candidate.pacing)});
    }
  }

  [[nodiscard]] std::size_t winner(std::size_t bytes) const {
    constexpr double clearly_better = 0.99;  // near ties go to the simpler candidate
    std::size_t best = entrants_.front().candidate;
    if (entrants_.size() == 1) return best;
    double best_seconds = std::numeric_limits<double>::infinity();
    for (const Entrant& entrant : entrants_) {
      if (bytes < entrant.least_bytes) continue;
      const double seconds = entrant.cost.seconds(bytes);
      if (seconds < best_seconds * clearly_better) {
        best = entrant.candidate;
        best_seconds = seconds;
      }
    }
    return best;
  }

 private:
  struct Entrant {
    std::size_t candidate;
    std::size_t least_bytes;
    CostModel cost;
  };

  std::vector<Entrant> entrants_;
};

}  // namespace

std::vector<SizeRange> find_crossovers(const Topology& topology,
                                       std::span<const Candidate> candidates,
                                       std::optional<Algorithm> forced, bool rank_order) {
  constexpr std::size_t largest_tried = std::size_t{1} << 28;
  constexpr std::size_t grain = 64;
  const Contest contest(topology, candidates, forced, rank_order);
  std::vector<SizeRange> ranges = {{0, contest.winner(grain)}};
  for (std::size_t low = grain; low < largest_tried; low *= 2) {
    const std::size_t winner = contest.winner(2 * low);
    // Bisect for each change of hands within this octave.
    for (std::size_t held = low; ranges.back().candidate != winner;) {
      std::size_t lost = 2 * low;
      std::size_t successor = winner;
      while (lost - held > std::max(grain, low / 32)) {
        const std::size_t middle = (held + lost) / 2 / grain * grain;
        const std::size_t best = contest.winner(middle);
        if (best == ranges.back().candidate) {
          held = middle;
        } else {
          lost = middle;
          successor = best;
        }
      }
      ranges.push_back({held + 1, successor});
      held = lost;
    }
  }
  return ranges;
}

}  // namespace boltccl::collectives
