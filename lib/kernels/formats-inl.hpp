// Converts each floating-point encoding to the type that its arithmetic runs in, and back.
// Format<E>::widen turns a vector of words into a `Wide` array of vectors, in any order of lanes;
// narrow reverses that, rounds to nearest even, and writes every NaN as E::nan. What is too large
// becomes E::greatest.
// Highway includes this once for each instruction set.
#if defined(BOLTCCL_KERNELS_FORMATS) == defined(HWY_TARGET_TOGGLE)
#ifdef BOLTCCL_KERNELS_FORMATS
#undef BOLTCCL_KERNELS_FORMATS
#else
#define BOLTCCL_KERNELS_FORMATS
#endif

#include "kernels/encodings.hpp"
#include "kernels/vectors-inl.hpp"

#include <algorithm>
#include <array>
#include <bit>

HWY_BEFORE_NAMESPACE();
namespace boltccl::kernels::HWY_NAMESPACE {

template <class E>
struct Format;

// The same, with the lanes in the order of the elements. Not for fp8.
template <class E>
struct InOrder : Format<E> {};

template <class E, class T>
struct NativeFormat {
  using Word = typename E::Word;
  using Real = T;
  using Wide = std::array<Vector<Real>, 1>;

  static HWY_INLINE Wide widen(Vector<Word> words) { return {as<Real>(words)}; }
  static HWY_INLINE Vector<Word> narrow(const Wide& wide) {
    return as<Word>(hn::IfThenElse(hn::Eq(wide[0], wide[0]), wide[0], as<Real>(splat(E::nan))));
  }
};

template <>
struct Format<Float32> : NativeFormat<Float32, float> {};
template <>
struct Format<Float64> : NativeFormat<Float64, double> {};

// Drops the low `Bits` bits of each lane, rounding to nearest even.
template <int Bits, class T>
HWY_INLINE Vector<T> shift_right_rounding(Vector<T> value) {
  const auto odd = hn::And(hn::ShiftRight<Bits>(value), splat<T>(1));
  return hn::ShiftRight<Bits>(hn::Add(hn::Add(value, splat<T>((1 << (Bits - 1)) - 1)), odd));
}

#if BOLTCCL_PORTABLE_TARGET

// Any encoding narrower than fp32, one element at a time.
template <class E>
struct Format {
  using Word = typename E::Word;
  using Real = float;
  using Wide = std::array<Vector<float>, 1>;
  using U32 = std::uint32_t;

  static constexpr int dropped_bits = Float32::fraction_bits - E::fraction_bits;
  static constexpr U32 rebias = U32{Float32::bias - E::bias} << Float32::fraction_bits;
  static constexpr U32 least_normal = rebias + (1U << Float32::fraction_bits);
  // The float whose last place is worth E's least subnormal. Adding it aligns and rounds at once.
  static constexpr U32 anchor = least_normal + (U32{dropped_bits} << Float32::fraction_bits);

  static HWY_INLINE Wide widen(Vector<Word> words) {
    const U32 word = hn::GetLane(words);
    const U32 magnitude = word & E::magnitude_mask;
    U32 bits = (magnitude << dropped_bits) + rebias;
    if (magnitude > E::greatest) {
      bits = Float32::nan;
    } else if (E::has_infinity && magnitude == E::greatest) {
      bits = Float32::greatest;
    } else if (bits < least_normal) {
      bits = std::bit_cast<U32>(std::bit_cast<float>(anchor + magnitude) -
                                std::bit_cast<float>(anchor));
    }
    return {as<float>(splat<U32>(bits | (word ^ magnitude) << (32 - E::bits)))};
  }

  static HWY_INLINE Vector<Word> narrow(const Wide& wide) {
    const U32 bits = hn::GetLane(as<U32>(wide[0]));
    const U32 magnitude = bits & Float32::magnitude_mask;
    U32 word = hn::GetLane(shift_right_rounding<dropped_bits, U32>(splat(magnitude - rebias)));
    if (magnitude < least_normal) {
      word = std::bit_cast<U32>(std::bit_cast<float>(magnitude) + std::bit_cast<float>(anchor)) -
             anchor;
    }
    if (magnitude > Float32::greatest) return splat(E::nan);
    word = std::min<U32>(word, E::greatest);
    return splat(static_cast<Word>(word | (bits ^ magnitude) >> (32 - E::bits)));
  }
};

#else

using U16 = std::uint16_t;
using U32 = std::uint32_t;
using FloatPair = std::array<Vector<float>, 2>;

// Replaces with `nan` the lanes of `result` where the magnitude of `source` is above `limit`.
HWY_INLINE Vector<U16> nan_above(Vector<U16> source, std::int16_t limit, U16 nan,
                                 Vector<U16> result) {
  const auto magnitude = as<std::int16_t>(hn::And(source, splat<U16>(0x7FFF)));
  const auto is_nan = hn::RebindMask(Tag<U16>(), hn::Gt(magnitude, splat(limit)));
  return hn::IfThenElse(is_nan, splat(nan), result);
}

// A bf16 is the top half of an fp32.
template <>
struct InOrder<BFloat16> {
  using Word = U16;
  using Real = float;
  using Wide = FloatPair;

  static HWY_INLINE Wide widen(Vector<U16> words) {
    const hn::Half<Tag<U16>> half;
    return {as<float>(hn::ShiftLeft<16>(hn::PromoteTo(Tag<U32>(), hn::LowerHalf(half, words)))),
            as<float>(hn::ShiftLeft<16>(hn::PromoteTo(Tag<U32>(), hn::UpperHalf(half, words))))};
  }
  static HWY_INLINE Vector<U16> narrow(const Wide& wide) {
    const auto lower = as<U16>(wide[0]);
    const auto upper = as<U16>(wide[1]);
    return round(hn::ConcatOdd(Tag<U16>(), upper, lower), hn::ConcatEven(Tag<U16>(), upper, lower));
  }

 protected:
  // Works on the floats' top and bottom halves, so that one instruction serves both vectors.
  static HWY_INLINE Vector<U16> round(Vector<U16> kept, Vector<U16> dropped) {
    // Setting the last bit for an odd `kept` lifts a tie, and only a tie, above one half.
    const auto excess = hn::OrAnd(dropped, kept, splat<U16>(1));
    const auto minus_one = hn::VecFromMask(Tag<U16>(), hn::Gt(excess, splat<U16>(0x8000)));
    // Arithmetic yields quiet NaNs, whose top half is a NaN too.
    return nan_above(kept, BFloat16::greatest, BFloat16::nan, hn::Sub(kept, minus_one));
  }
};

// On NEON each of those shuffles is one instruction. On x86, it is cheaper for even and odd
// elements to part and meet by shifts and masks.
template <>
struct Format<BFloat16> : InOrder<BFloat16> {
#if HWY_ARCH_X86
  static HWY_INLINE Wide widen(Vector<U16> words) {
    return {as<float>(hn::ShiftLeft<16>(as<U32>(words))),
            as<float>(hn::And(as<U32>(words), splat<U32>(0xFFFF0000)))};
  }
  static HWY_INLINE Vector<U16> narrow(const Wide& wide) {
    const auto even = as<U32>(wide[0]);
    const auto odd = as<U32>(wide[1]);
    return round(hn::OddEven(as<U16>(odd), as<U16>(hn::ShiftRight<16>(even))),
                 hn::OddEven(as<U16>(hn::ShiftLeft<16>(odd)), as<U16>(even)));
  }
#endif
};

// Every vector target converts fp16 in hardware, with IEEE rounding and subnormals.
HWY_INLINE FloatPair from_float16(Vector<U16> words) {
  const hn::Half<Tag<U16>> half;
  const hn::Rebind<hwy::float16_t, Tag<float>> float16;
  return {hn::PromoteTo(Tag<float>(), hn::BitCast(float16, hn::LowerHalf(half, words))),
          hn::PromoteTo(Tag<float>(), hn::BitCast(float16, hn::UpperHalf(half, words)))};
}

HWY_INLINE Vector<U16> to_float16(Vector<float> lower, Vector<float> upper) {
  const hn::Half<Tag<U16>> half;
  const hn::Rebind<hwy::float16_t, Tag<float>> float16;
  return hn::Combine(Tag<U16>(), hn::BitCast(half, hn::DemoteTo(float16, upper)),
                     hn::BitCast(half, hn::DemoteTo(float16, lower)));
}

template <>
struct Format<Float16> {
  using Word = U16;
  using Real = float;
  using Wide = FloatPair;

  static HWY_INLINE Wide widen(Vector<U16> words) { return from_float16(words); }
  static HWY_INLINE Vector<U16> narrow(const Wide& wide) {
    const auto words = to_float16(wide[0], wide[1]);
    return nan_above(words, Float16::greatest, Float16::nan, words);
  }
};

// The fp8 encodings travel through fp16: e5m2 is its top byte, and e4m3, moved one bit down, reads
// as the same number divided by 256, subnormals included.
template <class E>
struct Format {
  using Word = std::uint8_t;
  using Real = float;
  using Wide = std::array<Vector<float>, 4>;

  static HWY_INLINE Wide widen(Vector<Word> words) {
    const auto even = widen_top_bytes(hn::ShiftLeft<8>(as<U16>(words)));
    const auto odd = widen_top_bytes(hn::And(as<U16>(words), splat<U16>(0xFF00)));
    return {even[0], even[1], odd[0], odd[1]};
  }

  static HWY_INLINE Vector<Word> narrow(const Wide& wide) {
    return as<Word>(hn::Or(narrow_to_low_bytes(wide[0], wide[1]),
                           hn::ShiftLeft<8>(narrow_to_low_bytes(wide[2], wide[3]))));
  }

 private:
  static constexpr int dropped_bits = Float16::fraction_bits - E::fraction_bits;
  static constexpr float scale = 1 << (Float16::bias - E::bias);

  static HWY_INLINE FloatPair widen_top_bytes(Vector<U16> words) {
    if constexpr (E::has_infinity) {
      return from_float16(words);
    } else {
      const auto moved =
          hn::And(as<U16>(hn::ShiftRight<1>(as<std::int16_t>(words))), splat<U16>(0xBF80));
      // Only a NaN carries into the exponent's top bit, which makes it a NaN of fp16.
      const auto pair =
          from_float16(hn::OrAnd(moved, hn::Add(moved, splat<U16>(0x80)), splat<U16>(0x4000)));
      return {hn::Mul(pair[0], splat(scale)), hn::Mul(pair[1], splat(scale))};
    }
  }

  // Keeps six fraction bits, and sets the last if anything was lost. That passes through fp16
  // unchanged, and then rounds to fp8 as the original would, so there is still only one rounding.
  static HWY_INLINE Vector<float> round_to_odd(Vector<float> value) {
    if constexpr (!E::has_infinity) value = hn::Mul(value, splat(1 / scale));
    const auto lost = splat<U32>((1 << (Float32::fraction_bits - 6)) - 1);
    const auto bits = as<U32>(value);
    return as<float>(hn::AndNot(lost, hn::Or(bits, hn::Add(hn::And(bits, lost), lost))));
  }

  static HWY_INLINE Vector<U16> narrow_to_low_bytes(Vector<float> lower, Vector<float> upper) {
    const auto words = to_float16(round_to_odd(lower), round_to_odd(upper));
    const auto magnitude =
        shift_right_rounding<dropped_bits, U16>(hn::And(words, splat(Float16::magnitude_mask)));
    const auto result = hn::OrAnd(hn::Min(magnitude, splat<U16>(E::greatest)),
                                  hn::ShiftRight<8>(words), splat<U16>(0x80));
    return nan_above(words, Float16::greatest, E::nan, result);
  }
};

#endif

}  // namespace boltccl::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
