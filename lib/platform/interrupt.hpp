// The host program's way to end a blocked call, as on Ctrl-C.
#pragma once

#include <boltccl/boltccl.h>

#include "platform/clock.hpp"

namespace boltccl::platform {

inline constexpr std::chrono::milliseconds interrupt_interval{50};

void set_interrupt_check(boltccl_interrupt_fn check, void* context);

// Asks the program, unless this thread did so within the interval. Call it with no lock held, and
// only on the program's own threads.
bool interrupted();

}  // namespace boltccl::platform
