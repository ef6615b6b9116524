// Reductions of bf16 in a library with the file name of MLX's.
#pragma once

#include <mpi.h>

#include <bit>
#include <cstdint>

namespace stand_in {

inline float widened(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
inline std::uint16_t truncated(float value) { return std::bit_cast<std::uint32_t>(value) >> 16; }

inline std::uint16_t rounded(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

inline void add(void* left, void* right, int count, std::uint16_t (*narrow)(float)) {
  auto* sums = static_cast<std::uint16_t*>(right);
  for (int i = 0; i < count; ++i) {
    sums[i] = narrow(widened(static_cast<const std::uint16_t*>(left)[i]) + widened(sums[i]));
  }
}

// Functions that the library alone knows, so that their addresses lie in it.
MPI_User_function* true_sum();
MPI_User_function* truncating_sum();

}  // namespace stand_in
