#include "command/ring_test/judge.hpp"

#include <algorithm>

namespace boltccl::command::ring_test {
namespace {

// A 40 Gb/s cable cannot reach this share of the nominal rate.
constexpr double least_share_of_nominal = 0.6;
constexpr double least_share_of_other_cables = 0.7;
// Networks come in steps of ten, and their rates are noisy.
constexpr double least_share_of_other_links = 0.125;

double gigabytes(double rate, const timing::Clock& clock) { return rate * clock.slowdown() / 1e9; }

void keep_least(double& least, double seconds, const timing::Clock& clock) {
  const double microseconds = seconds * 1e6 / clock.slowdown();
  if (microseconds > 0 && (least == 0 || microseconds < least)) least = microseconds;
}

bool joins_two_hosts(const Survey& survey, const Link& link) {
  return survey.has_cables() ||
         survey.hosts[link.ends[0].rank].name != survey.hosts[link.ends[1].rank].name;
}

// The median of the other links' best rates; 0 if there is none.
double usual_rate(const Survey& survey, const Link& except) {
  std::vector<double> rates;
  for (const Link& link : survey.links) {
    if (&link == &except || link.health != Health::sound || !joins_two_hosts(survey, link))
      continue;
    for (const Direction& direction : link.from) rates.push_back(direction.best_rate);
  }
  std::ranges::sort(rates);
  return rates.empty() ? 0 : rates[rates.size() / 2];
}

}  // namespace

bool passed(const Readings& readings) { return count_of(readings, Reading::Outcome::passed) == 2; }

void record(Link& link, const Readings& readings, const timing::Clock& clock, bool loaded) {
  const boltccl_probe_t& first = readings[0].probe;
  ++link.probes;
  link.rebuilds += static_cast<int>(first.rebuilds);
  if (first.max_queue_frames > 0 && readings[1].probe.max_queue_frames > 0) {
    link.opened = {first, readings[1].probe};
  }
  keep_least(link.latency_us, first.latency, clock);
  for (std::size_t point = 0; point < link.curve_us.size(); ++point) {
    keep_least(link.curve_us[point], first.curve[point], clock);
  }
  for (const int side : {0, 1}) {
    Direction& direction = link.from[side];
    const double rate = gigabytes(readings[side].probe.send_rate, clock);
    direction.best_rate = std::max(direction.best_rate, rate);
    if (loaded) direction.loaded_rate = std::max(direction.loaded_rate, rate);
    link.bytes_checked += readings[side].probe.bytes_checked;
  }
  if (link.health == Health::untested && passed(readings)) link.health = Health::sound;
}

void blame(Link& link, const Readings& readings) {
  const auto count = [&](auto what) { return count_of(readings, what); };
  const bool hung = count(Reading::Outcome::hung) > 0;
  boltccl_symptom_t at_receiver = BOLTCCL_SYMPTOM_NONE;  // if the fault has a direction
  link.health = Health::dead;
  if (link.leads_to[0] || link.leads_to[1]) {
    link.health = Health::crossed;
  } else if (count(BOLTCCL_SYMPTOM_DAMAGE) > 0) {
    link.health = Health::corrupting;
    at_receiver = BOLTCCL_SYMPTOM_DAMAGE;
  } else if (count(BOLTCCL_SYMPTOM_UNREACHABLE) > 0) {
    link.unreachable = true;
  } else if (count(BOLTCCL_SYMPTOM_SILENCE) == 1 && count(Reading::Outcome::failed) == 2 &&
             count(BOLTCCL_SYMPTOM_NONE) == 1) {
    link.health = Health::one_way;
    at_receiver = BOLTCCL_SYMPTOM_SILENCE;
  }

  link.error = hung ? "the probe got stuck, as it does in a wedged driver"
                    : "the processes at both ends died";
  for (const int side : {1, 0}) {
    Direction& direction = link.from[1 - side];
    direction.at_fault =
        at_receiver == BOLTCCL_SYMPTOM_NONE || readings[side].probe.symptom == at_receiver;
    direction.errors += direction.at_fault ? 1 : 0;
    if (readings[side].outcome == Reading::Outcome::failed)
      link.error = readings[side].error.data();
  }
}

double least_sound_rate(const Survey& survey, const Link& link) {
  if (!joins_two_hosts(survey, link)) return 0;
  const double usual = usual_rate(survey, link);
  if (!survey.has_cables()) return least_share_of_other_links * usual;
  return std::max(least_share_of_nominal * cable_gigabytes_per_second,
                  least_share_of_other_cables * std::min(usual, cable_gigabytes_per_second));
}

Pace pace_of(const Survey& survey, const Link& link, const Reading& sender) {
  const double least = least_sound_rate(survey, link);
  if (gigabytes(sender.probe.send_rate, survey.clock) >= least) return Pace::fast;
  if (!survey.has_cables()) return Pace::slow;
  const double ceiling = gigabytes(sender.probe.send_ceiling, survey.clock);
  return ceiling > 0 && ceiling < least ? Pace::slow : Pace::unclear;
}

}  // namespace boltccl::command::ring_test
