#pragma once

#include "kernels/fold.hpp"

namespace boltccl::kernels {

// The exact sum divided by job.divisor and truncated toward zero. Null if `type` is no integer.
Fold find_integer_average(boltccl_type_t type);

}  // namespace boltccl::kernels
