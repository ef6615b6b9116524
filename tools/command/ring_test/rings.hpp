#pragma once

#include <vector>

#include "command/ring_test/survey.hpp"

namespace boltccl::command::ring_test {

struct Ring {
  std::vector<int> ranks;  // in order, from the first back to itself
  std::vector<Link*> links;
};

// Rings that together hold every one of `links` that lies on any ring.
std::vector<Ring> covering_rings(const std::vector<Link*>& links);

}  // namespace boltccl::command::ring_test
