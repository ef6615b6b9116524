#pragma once

#include <vector>

#include "bootstrap/startup.hpp"

namespace boltccl::bootstrap {

// Starts a communicator of those members of `old` that are alive and make this call too, without
// the cables that have been lost. Returns their ranks in `old` through `survivors`.
Membership shrink(const Membership& old, std::vector<int>& survivors);

}  // namespace boltccl::bootstrap
