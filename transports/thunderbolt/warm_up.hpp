#pragma once

#include "thunderbolt/cable.hpp"
#include "thunderbolt/conference.hpp"

namespace boltccl::thunderbolt {

struct WarmUp {
  std::string failure;  // empty if the lane works
  int failed_ends = 0;
};

// Proves a lane in both directions, every byte checked: first with one message, then at full depth.
// A lane that fails must be destroyed with work posted, which Macs dislike, so no round posts more
// receives than it fills. A lane that passes is left with nothing posted.
WarmUp warm_up(Conference& conference, Cable& cable, Lane& lane, Seconds patience);

}  // namespace boltccl::thunderbolt
