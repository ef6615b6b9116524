// The built-in reductions, vectorised for the instruction set found at run time.
#pragma once

#include <boltccl/boltccl.h>

#include <cstddef>

namespace boltccl::kernels {

// output[i] = inputs[0][i] OP inputs[1][i] OP ..., from left to right, in one pass.
// There are 2 to 256 inputs. Nothing need be aligned, and `output` may equal any one input.
struct FoldJob {
  std::byte* output = nullptr;
  const std::byte* const* inputs = nullptr;
  std::size_t input_count = 0;
  std::size_t bytes = 0;  // of each buffer; whole elements
  int divisor = 1;        // read by the average alone
  bool stream = false;    // the output will not fit the cache, so stores may bypass it
};

using Fold = void (*)(const FoldJob& job);

// Null where the operation means nothing for the type, such as the minimum of complex numbers.
// docs/numerics.md defines the results.
Fold find_fold(boltccl_type_t type, boltccl_op_t op);

// Copies to memory that will not be read again before it would have left the cache.
void copy_streaming(std::byte* output, const std::byte* input, std::size_t bytes);

}  // namespace boltccl::kernels
