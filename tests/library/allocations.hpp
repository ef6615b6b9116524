#pragma once

#include <cstddef>

namespace boltccl::testing {

// Calls of operator new so far, by any thread but the control plane's, whose heartbeats are no part
// of a call. Under a sanitizer nothing is counted.
std::size_t allocations();
// Blocks from operator new that have not been deleted.
std::ptrdiff_t live_allocations();

}  // namespace boltccl::testing
