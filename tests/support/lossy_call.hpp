#pragma once

#include <boltccl/boltccl.hpp>

namespace boltccl::testing {

// Makes compressed all-reduces of each kind. Throws unless all ranks get the same bits, within the
// bound for a value that is coded `codings` times.
void check_compressed_sums(const Communicator& world, int codings);

}  // namespace boltccl::testing
