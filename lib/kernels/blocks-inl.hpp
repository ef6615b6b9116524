// The forms that a block of floats can have in memory. Each has its length in `bytes`, and can
// `read` a block and `write` one. The bytes mean the same on every instruction set. Highway
// includes this once for each instruction set.
#if defined(BOLTCCL_KERNELS_BLOCKS) == defined(HWY_TARGET_TOGGLE)
#ifdef BOLTCCL_KERNELS_BLOCKS
#undef BOLTCCL_KERNELS_BLOCKS
#else
#define BOLTCCL_KERNELS_BLOCKS
#endif

#include "kernels/codec.hpp"
#include "kernels/formats-inl.hpp"

#include <cmath>
#include <limits>

HWY_BEFORE_NAMESPACE();
namespace boltccl::kernels::HWY_NAMESPACE {

constexpr std::size_t float_lanes = lanes_of<Tag<float>>;
constexpr std::size_t block_vectors = Codec::block_elements / float_lanes;
using Block = std::array<Vector<float>, block_vectors>;

// A block stays in registers only if its loops are unrolled.
#undef BOLTCCL_UNROLL
#if BOLTCCL_PORTABLE_TARGET
#define BOLTCCL_UNROLL
#else
#define BOLTCCL_UNROLL _Pragma("GCC unroll 16")
#endif

// One element after another, in the encoding E.
template <class E>
struct Plain {
  using Words = Tag<typename E::Word>;
  using Wide = typename Format<E>::Wide;
  static constexpr std::size_t bytes = Codec::block_elements * sizeof(typename E::Word);
  static constexpr std::size_t parts = std::tuple_size_v<Wide>;

  static HWY_INLINE Block read(const std::byte* from) {
    Block block{};
    BOLTCCL_UNROLL
    for (std::size_t i = 0; i < block_vectors / parts; ++i) {
      const Wide wide = InOrder<E>::widen(load(Words(), from + i * bytes_of<Words>));
      for (std::size_t part = 0; part < parts; ++part) block[i * parts + part] = wide[part];
    }
    return block;
  }

  static HWY_INLINE void write(const Block& block, std::byte* to) {
    BOLTCCL_UNROLL
    for (std::size_t i = 0; i < block_vectors / parts; ++i) {
      Wide wide{};
      for (std::size_t part = 0; part < parts; ++part) wide[part] = block[i * parts + part];
      store(Words(), InOrder<E>::narrow(wide), to + i * bytes_of<Words>);
    }
  }
};

// Left to the compiler's vectoriser, since no model has this type.
template <>
struct Plain<Float64> {
  static constexpr std::size_t bytes = Codec::block_elements * sizeof(double);

  static HWY_INLINE Block read(const std::byte* from) {
    std::array<double, Codec::block_elements> doubles;
    std::array<float, Codec::block_elements> floats;
    std::memcpy(doubles.data(), from, bytes);
    std::ranges::copy(doubles, floats.begin());
    return Plain<Float32>::read(reinterpret_cast<const std::byte*>(floats.data()));
  }

  static HWY_INLINE void write(const Block& block, std::byte* to) {
    std::array<float, Codec::block_elements> floats;
    std::array<double, Codec::block_elements> doubles;
    Plain<Float32>::write(block, reinterpret_cast<std::byte*>(floats.data()));
    std::ranges::copy(floats, doubles.begin());
    std::memcpy(to, doubles.data(), bytes);
  }
};

struct AsBFloat16 : Plain<BFloat16> {
  // A caller's NaN may be one whose top half is an infinity.
  static HWY_INLINE void write(Block block, std::byte* to) {
    BOLTCCL_UNROLL
    for (auto& vector : block) vector = as<float>(Format<Float32>::narrow({vector}));
    Plain::write(block, to);
  }
};

// Codes from -126 to 126, and then their scale as a bf16. Byte k of 32-bit word j is the code of
// element 16k + j, so that shifts pack them, whatever the width of a vector. A negative scale marks
// a block in which the three other codes are the infinities and NaN.
class ScaledInt8 {
 public:
  static constexpr std::size_t bytes = Codec::block_elements + sizeof(std::uint16_t);

  static HWY_INLINE Block read(const std::byte* from) {
    std::uint16_t scale = 0;
    std::memcpy(&scale, from + Codec::block_elements, sizeof scale);
    if (scale >= marked) [[unlikely]] {
      Floats floats;
      read_marked(from, to_float(scale - marked), floats);
      return Plain<Float32>::read(reinterpret_cast<const std::byte*>(floats.data()));
    }
    const auto value = [&](Vector<std::int32_t> top_byte) HWY_ATTR {
      return hn::Mul(hn::ConvertTo(Tag<float>(), hn::ShiftRight<24>(top_byte)),
                     splat(to_float(scale)));
    };
    Block block{};
    BOLTCCL_UNROLL
    for (std::size_t i = 0; i < quarter; ++i) {
      const auto words = load(Words(), from + i * bytes_of<Words>);
      block[i] = value(hn::ShiftLeft<24>(words));
      block[i + quarter] = value(hn::ShiftLeft<16>(words));
      block[i + 2 * quarter] = value(hn::ShiftLeft<8>(words));
      block[i + 3 * quarter] = value(words);
    }
    return block;
  }

  static HWY_INLINE void write(const Block& block, std::byte* to) {
    // Magnitudes sort as their bits do, with NaN above infinity.
    auto greatest = splat<std::int32_t>(0);
    BOLTCCL_UNROLL
    for (const auto& vector : block)
      greatest = hn::Max(greatest, as<std::int32_t>(hn::Abs(vector)));
    greatest = hn::MaxOfLanes(Words(), greatest);
    if (hn::GetLane(greatest) >= std::int32_t{Float32::greatest}) [[unlikely]] {
      Floats floats;
      Plain<Float32>::write(block, reinterpret_cast<std::byte*>(floats.data()));
      return write_marked(floats, to);
    }
    const auto scale = scale_for(as<float>(greatest));
    const auto inverse = hn::Div(splat(1.0F), scale);
    // Adding this rounds to an integer, and leaves it in the low bits.
    const auto code = [&](Vector<float> value) HWY_ATTR {
      return hn::And(as<std::int32_t>(hn::Add(hn::Mul(value, inverse), splat(0x1.8p23F))),
                     splat<std::int32_t>(0xFF));
    };
    BOLTCCL_UNROLL
    for (std::size_t i = 0; i < quarter; ++i) {
      const auto low = hn::Or(code(block[i]), hn::ShiftLeft<8>(code(block[i + quarter])));
      const auto high = hn::Or(hn::ShiftLeft<16>(code(block[i + 2 * quarter])),
                               hn::ShiftLeft<24>(code(block[i + 3 * quarter])));
      store(Words(), hn::Or(low, high), to + i * bytes_of<Words>);
    }
    write_scale(hn::GetLane(scale), to);
  }

 private:
  using Words = Tag<std::int32_t>;
  using Floats = std::array<float, Codec::block_elements>;
  static constexpr std::size_t quarter = block_vectors / 4;
  static constexpr int greatest_code = 126;
  static constexpr int infinity_code = 127;
  static constexpr int nan_code = -128;
  static constexpr std::uint16_t marked = 0x8000;

  static constexpr std::size_t place_of(std::size_t element) {
    return element % 16 * 4 + element / 16;
  }
  static HWY_INLINE float to_float(std::uint32_t scale) {
    return std::bit_cast<float>(scale << 16);
  }

  // Rounded up, and then kept where neither its inverse nor a decoded value can overflow.
  static HWY_INLINE Vector<float> scale_for(Vector<float> magnitude) {
    const auto exact = as<std::int32_t>(hn::Mul(magnitude, splat(1.0F / greatest_code)));
    const auto rounded = hn::And(hn::Add(exact, splat(0xFFFF)), splat(~0xFFFF));
    return as<float>(hn::Min(hn::Max(rounded, splat(0x0080'0000)), splat(0x7C02'0000)));
  }
  static HWY_INLINE void write_scale(float scale, std::byte* to) {
    const auto top = static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(scale) >> 16);
    std::memcpy(to + Codec::block_elements, &top, sizeof top);
  }

  static HWY_NOINLINE void read_marked(const std::byte* from, float scale, Floats& floats) {
    for (std::size_t element = 0; element < floats.size(); ++element) {
      const auto code = static_cast<float>(std::to_integer<std::int8_t>(from[place_of(element)]));
      const bool infinite = std::abs(code) == infinity_code;
      floats[element] = code * (infinite ? std::numeric_limits<float>::infinity() : scale);
      if (code == nan_code) floats[element] = std::numeric_limits<float>::quiet_NaN();
    }
  }

  static HWY_NOINLINE void write_marked(const Floats& floats, std::byte* to) {
    float magnitude = 0;
    for (const float value : floats) {
      if (std::isfinite(value)) magnitude = std::max(magnitude, std::abs(value));
    }
    const float scale = hn::GetLane(scale_for(splat(magnitude)));
    for (std::size_t element = 0; element < floats.size(); ++element) {
      const float steps = std::nearbyint(floats[element] / scale);
      const float code =
          std::isnan(steps) ? nan_code : std::clamp<float>(steps, -infinity_code, infinity_code);
      to[place_of(element)] = static_cast<std::byte>(static_cast<int>(code));
    }
    write_scale(-scale, to);
  }
};

}  // namespace boltccl::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
