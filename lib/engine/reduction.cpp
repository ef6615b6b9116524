#include "engine/reduction.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "engine/types.hpp"

namespace boltccl::engine {

// The function gets aligned copies: the inputs need not be aligned, and the output may be one.
void Reduction::fold_by_user(const kernels::FoldJob& job) const {
  alignas(64) std::array<std::byte, UserOp::largest_value> accumulated;
  alignas(64) std::array<std::byte, UserOp::largest_value> next;
  const std::size_t element_bytes = types.at(type).bytes;
  const std::size_t value_bytes = element_bytes * user.width;
  const std::size_t batch = accumulated.size() / value_bytes * value_bytes;
  for (std::size_t start = 0; start < job.bytes; start += batch) {
    const std::size_t bytes = std::min(batch, job.bytes - start);
    std::memcpy(accumulated.data(), job.inputs[0] + start, bytes);
    for (std::size_t input = 1; input < job.input_count; ++input) {
      std::memcpy(next.data(), job.inputs[input] + start, bytes);
      user.function(accumulated.data(), next.data(), bytes / element_bytes, type, user.context);
    }
    std::memcpy(job.output + start, accumulated.data(), bytes);
  }
}

}  // namespace boltccl::engine
