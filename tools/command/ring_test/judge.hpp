// From readings to verdicts.
#pragma once

#include "command/ring_test/survey.hpp"
#include "command/ring_test/team.hpp"

namespace boltccl::command::ring_test {

bool passed(const Readings& readings);

// Adds one probe's figures to the link. `loaded` says that all links were busy.
void record(Link& link, const Readings& readings, const timing::Clock& clock, bool loaded);

// Marks the link with the fault that a failed probe shows.
void blame(Link& link, const Readings& readings);

// In GB/s.
double least_sound_rate(const Survey& survey, const Link& link);

// What one probe says of the speed of one direction.
enum class Pace : std::uint8_t { fast, unclear, slow };

Pace pace_of(const Survey& survey, const Link& link, const Reading& sender);

}  // namespace boltccl::command::ring_test
