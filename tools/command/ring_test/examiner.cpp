#include "command/ring_test/examiner.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>

#include "command/output.hpp"
#include "command/ring_test/judge.hpp"
#include "command/ring_test/rings.hpp"
#include "platform/fail.hpp"

namespace boltccl::command::ring_test {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;
constexpr int repeats = 3;
// Every probe builds queue pairs, which puts a driver at some risk, so a soak makes long ones.
constexpr int soak_factor = 16;
constexpr int most_traces = 24;
constexpr double longest_step = 0.5;  // seconds; a sound cable needs a thirtieth of it

using Effort = boltccl_probe_t;

Effort effort_for(const Survey& survey, int factor) {
  Effort effort = BOLTCCL_PROBE_INIT;
  effort.timeout = survey.options.timeout;
  effort.longest_step = longest_step * factor;
  if (survey.clock.simulated()) {
    effort.round_trips = 15;
    effort.stream_bytes = (survey.clock.slowdown() > 100 ? 4 : 8) * mebibyte;
    // A step that is cut too soon leaves the curve without its large sizes.
    effort.longest_step *= std::max(1.0, survey.clock.slowdown() / 100);
  } else if (survey.has_cables()) {
    effort.stream_bytes = 128 * mebibyte;
  } else {
    effort.round_trips = 101;
    effort.stream_bytes = 8 * mebibyte;
  }
  effort.stream_bytes *= factor;
  return effort;
}

class Examiner {
 public:
  Examiner(Team& team, Survey& survey)
      : team_(team),
        survey_(survey),
        effort_(effort_for(survey, 1)),
        progress_(team.speaks() && (survey.options.progress || ::isatty(STDERR_FILENO) != 0)) {}

  void run() {
    if (!survey_.bridge_loops.empty()) {
      fail(BOLTCCL_ABORTED, "it sends nothing while a bridge is on in a loop");
    }
    stage(fmt::format("each {} alone", survey_.noun()), working(), [&](const auto& links) {
      Effort first = effort_;
      if (!survey_.options.html_path.empty()) first.curve_trips = 3;
      for (Link* link : links) probe({link}, first);
      trace_crossed_cables();
    });
    for (const Ring& ring : covering_rings(working())) {
      stage(fmt::format("ring {}", fmt::join(ring.ranks, "-")), ring.links,
            [&](const auto& links) { probe(links, effort_); });
    }
    stage("all at once", working(), [&](const auto& links) { probe(links, effort_, true); });
    if (survey_.options.duration > 0) stage("soak", working(), [&](const auto&) { soak(); });
  }

 private:
  using Links = std::vector<Link*>;

  [[nodiscard]] bool works(const Link& link) const {
    return link.carries_data() && team_.holds(link.ends);
  }

  [[nodiscard]] Links working() const {
    Links links;
    for (Link& link : survey_.links) {
      if (works(link)) links.push_back(&link);
    }
    return links;
  }

  void stage(std::string name, const Links& links, auto body) {
    if (links.empty()) return;
    survey_.stages.push_back({std::move(name), links.size()});
    stage_start_ = team_.elapsed();
    body(links);
    settle_suspects();
  }

  void soak() {
    const Effort effort = effort_for(survey_, soak_factor);
    while (survey_.stages.back().seconds < survey_.options.duration && !working().empty()) {
      probe(working(), effort, true);
      settle_suspects();
    }
  }

  void stop_if_told() const {
    if (team_.is_told_to_stop()) fail(BOLTCCL_ABORTED, "it was told to stop");
  }

  std::vector<Readings> ask_team(const std::vector<Ends>& links, const Effort& effort) {
    stop_if_told();
    Stage& current = survey_.stages.back();
    progress_.show(fmt::format(
        "{}: {:.0f}{} s, {:.1f} GB checked, {} of {} {}s faulty", current.name, current.seconds,
        current.name == "soak" ? fmt::format(" of {:g}", survey_.options.duration) : "",
        static_cast<double>(survey_.bytes_checked()) / 1e9, survey_.faulty_links(),
        survey_.links.size(), survey_.noun()));
    std::vector<Readings> readings = team_.probe(links, effort);
    current.seconds = (team_.elapsed() - stage_start_).count();
    return readings;
  }

  std::vector<Readings> probe(Links links, const Effort& effort, bool loaded = false) {
    std::erase_if(links, [&](const Link* link) { return !works(*link); });
    if (links.empty()) return {};
    std::vector<Ends> ends(links.size());
    std::ranges::transform(links, ends.begin(), &Link::ends);
    std::vector<Readings> readings = ask_team(ends, effort);
    for (std::size_t index = 0; index < links.size(); ++index) {
      Link& link = *links[index];
      if (was_cancelled(readings[index])) continue;
      record(link, readings[index], survey_.clock, loaded);
      if (passed(readings[index])) {
        unjudged_.emplace_back(&link, readings[index]);
      } else if (team_.holds(link.ends) || explains_death(link, readings[index], links.size())) {
        blame(link, readings[index]);
        announce(link);
      }
    }
    stop_if_told();
    return readings;
  }

  // A pulled cable can crash either end or both, and then all of their probes fail.
  [[nodiscard]] static bool explains_death(const Link& link, const Readings& readings,
                                           std::size_t probed) {
    return !link.ends[0].device.empty() &&
           (probed == 1 || count_of(readings, BOLTCCL_SYMPTOM_UNPLUGGED) > 0 ||
            count_of(readings, Reading::Outcome::rank_lost) == 2);
  }

  void announce(Link& link) {
    const Stage& current = survey_.stages.back();
    link.failed_in = current.name;
    if (current.name != "soak") return;
    link.failed_in = fmt::format("soak, after {:.0f} s", current.seconds);
    progress_.clear();
    if (!team_.speaks()) return;
    complain(fmt::format("{}: {} to {} is {}", link.failed_in, survey_.end_name(link.ends[0]),
                         survey_.end_name(link.ends[1]), name_of(link.health)));
  }

  // Left until a stage is over, when the other links' rates are known.
  void settle_suspects() {
    for (const auto& [link, readings] : std::exchange(unjudged_, {})) {
      const auto looks_slow = [&, suspect = link](const Reading& each) {
        return pace_of(survey_, *suspect, each) == Pace::slow;
      };
      if (link->health == Health::sound && std::ranges::any_of(readings, looks_slow))
        confirm_slow(*link);
    }
    unjudged_.clear();
  }

  // A direction is slow if most repeats say so, and none reaches a sound rate.
  void confirm_slow(Link& link) {
    // Rates from before the link turned slow must not stand for it now.
    for (Direction& direction : link.from) direction.best_rate = 0;
    std::array<std::vector<Pace>, 2> paces;
    const auto is_cleared = [](const auto& seen) {
      return std::ranges::count(seen, Pace::fast) > 0;
    };
    for (int repeat = 0; repeat < repeats; ++repeat) {
      const std::vector<Readings> readings = probe({&link}, effort_);
      if (readings.empty() || !passed(readings[0])) return;
      for (const int side : {0, 1})
        paces[side].push_back(pace_of(survey_, link, readings[0][side]));
      if (std::ranges::all_of(paces, is_cleared)) return;
    }
    for (const int side : {0, 1}) {
      if (is_cleared(paces[side]) || 2 * std::ranges::count(paces[side], Pace::slow) < repeats)
        continue;
      link.from[side].at_fault = true;
      link.health = Health::slow;
    }
    if (link.health == Health::slow) announce(link);
  }

  // Unreachable ends that reach each other show their cables to be crossed, and not dead.
  void trace_crossed_cables() {
    std::vector<std::pair<Link*, int>> loose;
    for (Link& link : survey_.links) {
      if (link.unreachable) loose.insert(loose.end(), {{&link, 0}, {&link, 1}});
    }
    Effort glance = effort_;
    glance.stream_bytes = 0;
    int traces = 0;
    for (const auto& [one, one_side] : loose) {
      for (const auto& [other, other_side] : loose) {
        const Ends guess = {one->ends[one_side], other->ends[other_side]};
        if (one == other || guess[0].rank >= guess[1].rank || one->leads_to[one_side] ||
            other->leads_to[other_side] || ++traces > most_traces) {
          continue;
        }
        if (!passed(ask_team({guess}, glance)[0])) continue;
        one->leads_to[one_side] = guess[1];
        other->leads_to[other_side] = guess[0];
        one->health = other->health = Health::crossed;
      }
    }
  }

  Team& team_;
  Survey& survey_;
  Effort effort_;
  Progress progress_;
  Seconds stage_start_{};
  std::vector<std::pair<Link*, Readings>> unjudged_;
};

}  // namespace

void examine(Team& team, Survey& survey) {
  try {
    Examiner(team, survey).run();
  } catch (const Error& error) {
    survey.cut_short = error.what();
  }
  // Such a link missed the later stages, and may be what crashed its rank.
  for (Link& link : survey.links) {
    if (link.health == Health::sound && !team.holds(link.ends)) link.health = Health::untested;
  }
}

}  // namespace boltccl::command::ring_test
