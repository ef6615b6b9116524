#include "command/timing/pattern.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace boltccl::timing {
namespace {

static_assert(std::endian::native == std::endian::little, "elements are the low bytes of a word");

// A block repeats after this many elements: a prime, so that no misplaced chunk lines up.
constexpr std::size_t period_elements = 4093;

struct FloatFormat {
  int exponent_bits;
  int fraction_bits;
};

std::optional<FloatFormat> float_format(boltccl_type_t type) {
  switch (type) {
    case BOLTCCL_FLOAT8_E4M3: return {{4, 3}};
    case BOLTCCL_FLOAT8_E5M2: return {{5, 2}};
    case BOLTCCL_FLOAT16: return {{5, 10}};
    case BOLTCCL_BFLOAT16: return {{8, 7}};
    case BOLTCCL_FLOAT32:
    case BOLTCCL_COMPLEX64: return {{8, 23}};
    case BOLTCCL_FLOAT64: return {{11, 52}};
    default: return std::nullopt;
  }
}

// From the format's exponent to a double's, in the place where the format keeps it.
std::uint64_t bias_change(FloatFormat format) {
  return (1024 - (std::uint64_t{1} << (format.exponent_bits - 1))) << format.fraction_bits;
}

// Rounds to nearest even. The value is zero, or positive and normal in the format.
std::uint64_t encode_float(double value, FloatFormat format) {
  if (value == 0) return 0;
  auto bits = std::bit_cast<std::uint64_t>(value);
  if (const int dropped = 52 - format.fraction_bits; dropped > 0) {
    const std::uint64_t half = std::uint64_t{1} << (dropped - 1);
    bits = (bits + half - 1 + (bits >> dropped & 1)) >> dropped;
  }
  return bits - bias_change(format);
}

// The reverse. Any other value comes out as a number that is far from every result.
double decode_float(std::uint64_t bits, FloatFormat format) {
  if (bits == 0) return 0;
  return std::bit_cast<double>((bits + bias_change(format)) << (52 - format.fraction_bits));
}

// The type holds every whole number up to this one.
int exact_limit(boltccl_type_t type, std::size_t element_bytes) {
  const auto format = float_format(type);
  const int bits = format ? format->fraction_bits + 1 : 8 * static_cast<int>(element_bytes) - 2;
  return 1 << std::min(bits, 22);
}

// SplitMix64's output function.
std::uint64_t scramble(std::uint64_t word) {
  word += 0x9e3779b97f4a7c15;
  word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
  word = (word ^ word >> 27) * 0x94d049bb133111eb;
  return word ^ word >> 31;
}

void repeat(std::span<std::byte> block, std::span<const std::byte> period) {
  for (std::size_t at = 0; at < block.size(); at += period.size()) {
    std::memcpy(&block[at], period.data(), std::min(period.size(), block.size() - at));
  }
}

}  // namespace

Pattern::Pattern(boltccl_type_t type, std::size_t element_bytes, std::optional<boltccl_op_t> op,
                 int ranks, std::uint64_t seed)
    : type_(type), element_bytes_(element_bytes), op_(op), ranks_(ranks), seed_(scramble(seed)) {}

void Pattern::fill(std::span<std::byte> block, Origin origin) const {
  repeat(block, period(origin, block.size()));
}

void Pattern::spoil(std::span<std::byte> block, Origin origin) const {
  std::vector<std::byte> wrong = period(origin, block.size());
  for (std::byte& byte : wrong) byte ^= std::byte{1};
  repeat(block, wrong);
}

std::size_t Pattern::count_wrong(std::span<const std::byte> block, Origin origin, Loss loss) const {
  const std::vector<std::byte> right = period(origin, block.size());
  std::size_t wrong = 0;
  for (std::size_t at = 0; at < block.size(); at += right.size()) {
    const std::size_t bytes = std::min(right.size(), block.size() - at);
    if (std::memcmp(&block[at], right.data(), bytes) == 0) continue;
    for (std::size_t i = 0; i < bytes; i += element_bytes_) {
      if (!is_near(&block[at + i], &right[i], loss)) ++wrong;
    }
  }
  return wrong;
}

bool Pattern::is_near(const std::byte* found, const std::byte* right, Loss loss) const {
  if (std::memcmp(found, right, element_bytes_) == 0) return true;
  const auto format = float_format(type_);
  if (loss.exact() || !format || type_ == BOLTCCL_COMPLEX64) return false;
  const auto value = [&](const std::byte* element) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, element, element_bytes_);
    return decode_float(bits, *format);
  };
  // No operand is negative, so their magnitudes add up to the result, and their largest to this.
  const double largest =
      exact_limit(type_, element_bytes_) / (op_ == BOLTCCL_AVERAGE ? 1.0 * ranks_ : 1);
  const double result = value(right);
  const double rounding = std::ldexp(result, -format->fraction_bits - 1);
  const double allowed =
      loss.codings * (loss.of_magnitude * result + loss.of_largest * largest) + rounding;
  return std::abs(value(found) - result) <= allowed;
}

Stamp Pattern::ones() const {
  const std::uint64_t one = encode(1);
  Stamp stamp{};
  repeat(stamp, std::as_bytes(std::span(&one, 1)).first(element_bytes_));
  return stamp;
}

std::vector<std::byte> Pattern::period(Origin origin, std::size_t block_bytes) const {
  std::vector<std::byte> bytes(std::min(block_bytes, period_elements * element_bytes_));
  for (std::size_t index = 0; index * element_bytes_ < bytes.size(); ++index) {
    const std::uint64_t bits = element(origin, index);
    std::memcpy(&bytes[index * element_bytes_], &bits, element_bytes_);
  }
  return bytes;
}

std::uint64_t Pattern::element(Origin origin, std::size_t index) const {
  if (origin.rank == Origin::every_rank) return encode(folded(origin.block, index));
  if (op_) return encode(operand(origin.rank, origin.block, index));
  const std::uint64_t bits = random(origin.rank, origin.block, index);
  return type_ == BOLTCCL_BOOL ? bits & 1 : bits;
}

std::uint64_t Pattern::random(int rank, int block, std::size_t index) const {
  const auto place = static_cast<std::uint64_t>(rank) * BOLTCCL_MAX_RANKS + block;
  return scramble(seed_ + place * period_elements + index);
}

// Where the type is too narrow for all to take part, ranks take turns, and the rest give the
// operation's identity.
double Pattern::operand(int rank, int block, std::size_t index) const {
  const auto between = [&](int low, int high) {
    return static_cast<double>(low + random(rank, block, index) % (high - low + 1));
  };
  const auto turn = static_cast<int>((rank + index) % ranks_);
  const bool selects = op_ == BOLTCCL_MIN || op_ == BOLTCCL_MAX;
  if (type_ == BOLTCCL_BOOL) {
    const double identity = op_ == BOLTCCL_PRODUCT || op_ == BOLTCCL_MIN ? 1 : 0;
    return turn < 2 ? between(0, 1) : identity;
  }
  const int limit = exact_limit(type_, element_bytes_);
  if (selects) return between(0, limit);
  if (op_ == BOLTCCL_PRODUCT) {  // at most 7 * 16, with three significant bits
    if (turn == 0) return between(1, 7);
    return turn <= 4 ? between(1, 2) : 1;
  }
  const int addends = std::min(ranks_, limit / 2);
  return turn < addends ? between(1, limit / addends) : 0;
}

double Pattern::folded(int block, std::size_t index) const {
  double result = operand(0, block, index);
  for (int rank = 1; rank < ranks_; ++rank) {
    const double next = operand(rank, block, index);
    switch (*op_) {
      case BOLTCCL_PRODUCT: result *= next; break;
      case BOLTCCL_MIN: result = std::min(result, next); break;
      case BOLTCCL_MAX: result = std::max(result, next); break;
      default: result += next;
    }
  }
  return op_ == BOLTCCL_AVERAGE ? result / ranks_ : result;
}

std::uint64_t Pattern::encode(double value) const {
  if (type_ == BOLTCCL_BOOL) return value != 0 ? 1 : 0;
  const auto format = float_format(type_);
  if (!format) return static_cast<std::uint64_t>(value);
  const std::uint64_t real = encode_float(value, *format);
  const bool imaginary_too = type_ == BOLTCCL_COMPLEX64 && op_ != BOLTCCL_PRODUCT;
  return imaginary_too ? real << 32 | real : real;
}

}  // namespace boltccl::timing
