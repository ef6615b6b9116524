// The bit layouts of the floating-point types: a sign, an exponent and a fraction.
#pragma once

#include <cstdint>

namespace boltccl::kernels {

template <class Unsigned, int FractionBits, bool HasInfinity = true>
struct Encoding {
  using Word = Unsigned;
  static constexpr int bits = 8 * sizeof(Word);
  static constexpr int fraction_bits = FractionBits;
  static constexpr int bias = (1 << (bits - fraction_bits - 2)) - 1;
  static constexpr bool has_infinity = HasInfinity;

  static constexpr Word magnitude_mask = static_cast<Word>(~Word{0}) >> 1;
  // The greatest magnitude that is not a NaN: infinity, where there is one.
  static constexpr Word greatest =
      has_infinity ? magnitude_mask >> fraction_bits << fraction_bits : magnitude_mask - 1;
  // The only NaN that a kernel writes.
  static constexpr Word nan =
      has_infinity ? greatest | Word{1} << (fraction_bits - 1) : magnitude_mask;
};

using Float8E4M3 = Encoding<std::uint8_t, 3, false>;
using Float8E5M2 = Encoding<std::uint8_t, 2>;
using Float16 = Encoding<std::uint16_t, 10>;
using BFloat16 = Encoding<std::uint16_t, 7>;
using Float32 = Encoding<std::uint32_t, 23>;
using Float64 = Encoding<std::uint64_t, 52>;

}  // namespace boltccl::kernels
