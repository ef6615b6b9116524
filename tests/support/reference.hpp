// The built-in reductions as docs/numerics.md defines them: slow, scalar, and sharing no code with
// the kernels. Call these in the default floating-point mode.
#pragma once

#include <boltccl/boltccl.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <random>
#include <span>
#include <stdexcept>
#include <vector>

namespace boltccl::reference {

using Bytes = std::vector<std::byte>;

enum class Kind : std::uint8_t { boolean, signed_integer, unsigned_integer, real, complex };

struct Layout {
  Kind kind;
  std::size_t size;
  int fraction_bits = 0;
  bool has_infinity = true;
};

inline Layout layout_of(boltccl_type_t type) {
  switch (type) {
    case BOLTCCL_BOOL: return {Kind::boolean, 1};
    case BOLTCCL_INT8: return {Kind::signed_integer, 1};
    case BOLTCCL_UINT8: return {Kind::unsigned_integer, 1};
    case BOLTCCL_INT16: return {Kind::signed_integer, 2};
    case BOLTCCL_UINT16: return {Kind::unsigned_integer, 2};
    case BOLTCCL_INT32: return {Kind::signed_integer, 4};
    case BOLTCCL_UINT32: return {Kind::unsigned_integer, 4};
    case BOLTCCL_INT64: return {Kind::signed_integer, 8};
    case BOLTCCL_UINT64: return {Kind::unsigned_integer, 8};
    case BOLTCCL_FLOAT8_E4M3: return {Kind::real, 1, 3, false};
    case BOLTCCL_FLOAT8_E5M2: return {Kind::real, 1, 2};
    case BOLTCCL_FLOAT16: return {Kind::real, 2, 10};
    case BOLTCCL_BFLOAT16: return {Kind::real, 2, 7};
    case BOLTCCL_FLOAT32: return {Kind::real, 4, 23};
    case BOLTCCL_FLOAT64: return {Kind::real, 8, 52};
    case BOLTCCL_COMPLEX64: return {Kind::complex, 8};
    default: throw std::invalid_argument("unknown type");
  }
}

inline std::size_t type_size(boltccl_type_t type) { return layout_of(type).size; }

inline bool is_defined(boltccl_type_t type, boltccl_op_t op) {
  if (type == BOLTCCL_BOOL) return op != BOLTCCL_AVERAGE;
  return type != BOLTCCL_COMPLEX64 || (op != BOLTCCL_MIN && op != BOLTCCL_MAX);
}

// An element's bits, in the low end of a word.
using Word = std::uint64_t;

inline Word word_at(std::span<const std::byte> buffer, std::size_t size, std::size_t index) {
  Word word = 0;
  for (std::size_t i = 0; i < size; ++i)
    word |= static_cast<Word>(buffer[index * size + i]) << 8 * i;
  return word;
}

inline void append(Bytes& buffer, std::size_t size, Word word) {
  for (std::size_t i = 0; i < size; ++i) buffer.push_back(static_cast<std::byte>(word >> 8 * i));
}

// A floating-point type, worked from its definition. A double holds every value of each exactly.
class RealType {
 public:
  explicit RealType(const Layout& layout)
      : fraction_bits_(layout.fraction_bits),
        has_infinity_(layout.has_infinity),
        sign_(Word{1} << (8 * layout.size - 1)),
        unit_(Word{1} << fraction_bits_),
        least_exponent_(2 - static_cast<int>(sign_ / unit_ / 2)),
        first_special_(has_infinity_ ? sign_ - unit_ : sign_ - 1) {}

  double decode(Word word) const {
    const Word magnitude = word & (sign_ - 1);
    double value = std::numeric_limits<double>::quiet_NaN();
    if (magnitude < first_special_) {
      const int steps = std::max(static_cast<int>(magnitude >> fraction_bits_) - 1, 0);
      value = std::ldexp(static_cast<double>(magnitude - steps * unit_),
                         least_exponent_ + steps - fraction_bits_);
    } else if (magnitude == first_special_ && has_infinity_) {
      value = std::numeric_limits<double>::infinity();
    }
    return word & sign_ ? -value : value;
  }

  Word encode(double value) const {
    const Word nan = has_infinity_ ? first_special_ + unit_ / 2 : first_special_;
    if (std::isnan(value)) return nan;
    Word magnitude = first_special_;
    if (std::isfinite(value)) {
      const int exponent = std::max(std::ilogb(value), least_exponent_);
      const double units = std::rint(std::ldexp(std::abs(value), fraction_bits_ - exponent));
      magnitude =
          std::min(magnitude, (exponent - least_exponent_) * unit_ + static_cast<Word>(units));
    }
    if (magnitude == first_special_ && !has_infinity_) --magnitude;  // saturates
    return std::signbit(value) ? sign_ | magnitude : magnitude;
  }

 private:
  int fraction_bits_;
  bool has_infinity_;
  Word sign_;
  Word unit_;
  int least_exponent_;
  Word first_special_;
};

namespace detail {

__extension__ using Int128 = __int128;

inline Word fold_bools(boltccl_op_t op, std::span<const Word> words) {
  const auto zeros = static_cast<std::size_t>(std::count(words.begin(), words.end(), 0));
  const bool is_or = op == BOLTCCL_SUM || op == BOLTCCL_MAX;
  return static_cast<Word>(is_or ? zeros < words.size() : zeros == 0);
}

inline Word fold_integers(const Layout& layout, boltccl_op_t op, std::span<const Word> words,
                          int divisor) {
  const Int128 modulus = Int128{1} << 8 * layout.size;
  const auto value_of = [&](Word word) {
    return layout.kind == Kind::signed_integer && word >= modulus / 2 ? word - modulus : word;
  };
  Int128 result = value_of(words[0]);
  for (const Word word : words.subspan(1)) {
    switch (op) {
      case BOLTCCL_PRODUCT: result = static_cast<Word>(result) * word; break;
      case BOLTCCL_MIN: result = std::min(result, value_of(word)); break;
      case BOLTCCL_MAX: result = std::max(result, value_of(word)); break;
      default: result += value_of(word);
    }
  }
  return static_cast<Word>(op == BOLTCCL_AVERAGE ? result / divisor : result);
}

template <class Real>
Real combine(boltccl_op_t op, Real a, Real b) {
  if (op == BOLTCCL_PRODUCT) return a * b;
  if (op == BOLTCCL_SUM || op == BOLTCCL_AVERAGE || std::isnan(a) || std::isnan(b)) return a + b;
  const bool a_is_less = a == b ? std::signbit(a) : a < b;
  return a_is_less == (op == BOLTCCL_MIN) ? a : b;
}

template <class Real>
Word fold_reals(const RealType& type, boltccl_op_t op, std::span<const Word> words, int divisor) {
  auto result = static_cast<Real>(type.decode(words[0]));
  for (const Word word : words.subspan(1)) {
    result = combine(op, result, static_cast<Real>(type.decode(word)));
  }
  return type.encode(op == BOLTCCL_AVERAGE ? result / static_cast<Real>(divisor) : result);
}

inline Word fold_complex(boltccl_op_t op, std::span<const Word> words, int divisor) {
  using Pair = std::array<float, 2>;
  auto z = std::bit_cast<Pair>(words[0]);
  for (const Word word : words.subspan(1)) {
    const auto w = std::bit_cast<Pair>(word);
    if (op == BOLTCCL_PRODUCT) {
      // Volatile, since GCC's vectoriser fuses this pattern even under -ffp-contract=off.
      const std::array<volatile float, 4> terms{z[0] * w[0], z[1] * w[1], z[0] * w[1], z[1] * w[0]};
      z = {terms[0] - terms[1], terms[2] + terms[3]};
    } else {
      z = {z[0] + w[0], z[1] + w[1]};
    }
  }
  const RealType part(layout_of(BOLTCCL_FLOAT32));
  const float by = op == BOLTCCL_AVERAGE ? static_cast<float>(divisor) : 1;
  return part.encode(z[0] / by) | part.encode(z[1] / by) << 32;
}

inline Word fold_element(const Layout& layout, boltccl_op_t op, std::span<const Word> words,
                         int divisor) {
  switch (layout.kind) {
    case Kind::boolean: return fold_bools(op, words);
    case Kind::complex: return fold_complex(op, words, divisor);
    case Kind::real:
      return layout.size == 8 ? fold_reals<double>(RealType(layout), op, words, divisor)
                              : fold_reals<float>(RealType(layout), op, words, divisor);
    default: return fold_integers(layout, op, words, divisor);
  }
}

}  // namespace detail

// Folds buffers of one length from left to right. An average divides by `divisor`, or else by the
// number of inputs.
inline Bytes fold(boltccl_type_t type, boltccl_op_t op, std::span<const Bytes> inputs,
                  int divisor = 0) {
  if (!is_defined(type, op)) throw std::invalid_argument("no such reduction");
  if (divisor == 0) divisor = static_cast<int>(inputs.size());
  const Layout layout = layout_of(type);
  Bytes output;
  output.reserve(inputs[0].size());
  std::vector<Word> words(inputs.size());
  for (std::size_t index = 0; index < inputs[0].size() / layout.size; ++index) {
    for (std::size_t i = 0; i < inputs.size(); ++i)
      words[i] = word_at(inputs[i], layout.size, index);
    append(output, layout.size, detail::fold_element(layout, op, words, divisor));
  }
  return output;
}

// The same elements for a seed on every platform. Integers take any value, and bools are 0 or 1.
// Floats have either sign and a magnitude from 1/4 to 4, so that sums round, and show their order.
inline Bytes random_elements(boltccl_type_t type, std::size_t count, std::uint64_t seed) {
  if (type == BOLTCCL_COMPLEX64) return random_elements(BOLTCCL_FLOAT32, 2 * count, seed);
  const Layout layout = layout_of(type);
  std::mt19937_64 random(seed);
  Bytes elements;
  elements.reserve(count * layout.size);
  for (std::size_t i = 0; i < count; ++i) {
    Word word = random();
    if (layout.kind == Kind::boolean) word &= 1;
    if (layout.kind == Kind::real) {
      const double significand = 1 + static_cast<double>(word >> 12) * 0x1p-52;
      const double magnitude = significand * static_cast<double>(1 << (word & 3)) / 4;
      word = RealType(layout).encode(word & 4 ? -magnitude : magnitude);
    }
    append(elements, layout.size, word);
  }
  return elements;
}

}  // namespace boltccl::reference
