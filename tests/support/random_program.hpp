#pragma once

#include <boltccl/boltccl.hpp>

#include <cstdint>

#include "support/random_call.hpp"

namespace boltccl::testing {

// What the links of `world` allow: on incomplete or unequal cabling, floats are folded in no
// promised order, and some ranks may be unable to send to each other.
CallLimits limits_for(const Communicator& world);

// Collective. Makes random calls, blocking or not, on `world` and on its splits and duplicates,
// with ranks falling behind now and then. Throws at the first result that is not right bit for bit.
void run_random_program(const Communicator& world, std::uint64_t seed, int calls,
                        const CallLimits& limits = {});

}  // namespace boltccl::testing
