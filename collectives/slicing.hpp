#pragma once

#include <algorithm>
#include <cstddef>

#include "collectives/call.hpp"

namespace boltccl::collectives {

// Cuts bytes into slices of whole values, and of whole cache lines where values allow it. All are
// equal but the last ones, which may be short or empty.
class Slicing {
 public:
  Slicing(std::size_t bytes, int slices, std::size_t value_bytes) : bytes_(bytes), each_(bytes) {
    if (slices == 1) return;
    constexpr std::size_t line_bytes = 64;
    const std::size_t unit = line_bytes % value_bytes == 0 ? line_bytes : value_bytes;
    const std::size_t row = unit * slices;
    each_ = (bytes + row - 1) / row * unit;
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] Block operator[](int slice) const {
    const std::size_t offset = std::min(each_ * slice, bytes_);
    return {offset, std::min(each_, bytes_ - offset)};
  }

 private:
  std::size_t bytes_;
  std::size_t each_;
};

}  // namespace boltccl::collectives
