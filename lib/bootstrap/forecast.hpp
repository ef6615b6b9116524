#pragma once

#include "engine/group.hpp"
#include "settings/settings.hpp"

namespace boltccl::bootstrap {

// The group that start-up would make if every link opened as it should, with no connections. The
// hosts of a `simulated` cabling are all on this machine.
engine::Group forecast(const settings::Settings& settings, int size, bool simulated);

}  // namespace boltccl::bootstrap
