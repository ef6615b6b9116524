// Division bounds these kernels, so they are plain loops, shared by all instruction sets.
#include "kernels/integer_average.hpp"

#include "kernels/float_mode.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

namespace boltccl::kernels {
namespace {

__extension__ using Int128 = __int128;

template <class T>
T element_at(const std::byte* buffer, std::size_t index) {
  T element;
  std::memcpy(&element, buffer + index * sizeof(T), sizeof(T));
  return element;
}

// `Sum` holds any sum exactly, and so does `Quotient`. Where that is floating-point, which divides
// in vectors, it is fine enough that no fraction rounds up to the next integer.
template <class T, class Sum, class Quotient>
void average(const FoldJob& job) {
  constexpr std::size_t block = 256;
  const DefaultFloatMode mode;
  const auto divisor = static_cast<Quotient>(job.divisor);
  const std::size_t count = job.bytes / sizeof(T);
  std::array<Sum, block> sums;

  for (std::size_t first = 0; first < count; first += block) {
    const std::size_t length = std::min(block, count - first);
    const std::size_t offset = first * sizeof(T);
    std::fill_n(sums.begin(), length, 0);
    for (std::size_t input = 0; input < job.input_count; ++input) {
      const std::byte* from = job.inputs[input] + offset;
      for (std::size_t i = 0; i < length; ++i) sums[i] += element_at<T>(from, i);
    }
    std::byte* to = job.output + offset;
    for (std::size_t i = 0; i < length; ++i) {
      const auto mean = static_cast<T>(static_cast<Sum>(static_cast<Quotient>(sums[i]) / divisor));
      std::memcpy(to + i * sizeof(T), &mean, sizeof(T));
    }
  }
}

}  // namespace

Fold find_integer_average(boltccl_type_t type) {
  switch (type) {
    case BOLTCCL_INT8: return average<std::int8_t, std::int32_t, float>;
    case BOLTCCL_UINT8: return average<std::uint8_t, std::int32_t, float>;
    case BOLTCCL_INT16: return average<std::int16_t, std::int32_t, float>;
    case BOLTCCL_UINT16: return average<std::uint16_t, std::int32_t, float>;
    case BOLTCCL_INT32: return average<std::int32_t, std::int64_t, double>;
    case BOLTCCL_UINT32: return average<std::uint32_t, std::int64_t, double>;
    case BOLTCCL_INT64: return average<std::int64_t, Int128, Int128>;
    case BOLTCCL_UINT64: return average<std::uint64_t, Int128, Int128>;
    default: return nullptr;
  }
}

}  // namespace boltccl::kernels
