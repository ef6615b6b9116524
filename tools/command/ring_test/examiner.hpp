#pragma once

#include "command/ring_test/survey.hpp"
#include "command/ring_test/team.hpp"

namespace boltccl::command::ring_test {

// Collective. Runs every stage, and leaves the verdicts in the survey.
void examine(Team& team, Survey& survey);

}  // namespace boltccl::command::ring_test
