// Awkward inputs for a compressed sum, and the bound that docs/numerics.md puts on its error.
#pragma once

#include <cmath>
#include <limits>
#include <random>
#include <string>

#include "support/reference.hpp"

namespace boltccl::reference {

struct LossySum {
  static constexpr std::size_t block = 64;

  // Each block has a magnitude of its own, and some hold an outlier, an infinity, a NaN or zeros.
  LossySum(boltccl_type_t element, boltccl_compression_t form, int ranks, std::size_t count)
      : type(element), compression(form), inputs(ranks) {
    std::mt19937 random(static_cast<unsigned>(count));
    const int span = type == BOLTCCL_FLOAT16 ? 3 : 110;
    const double infinity = std::numeric_limits<double>::infinity();
    for (std::size_t first = 0; first < count; first += block) {
      const int exponent = static_cast<int>(random() % (2 * span + 20)) - span - 20;
      for (Bytes& input : inputs) {
        const auto kind = random() % 24;
        const std::size_t odd = first + random() % block;
        for (std::size_t index = first; index < std::min(first + block, count); ++index) {
          double value = std::ldexp(static_cast<double>(random()) * 0x1p-31 - 1, exponent);
          const std::array oddities = {value * 500, infinity, -infinity, std::nan("")};
          if (index == odd && kind < oddities.size()) value = oddities.at(kind);
          append(input, type_size(type), real().encode(kind == 4 ? 0 : value));
        }
      }
    }
  }

  [[nodiscard]] RealType real() const { return RealType(layout_of(type)); }
  [[nodiscard]] double at(const Bytes& buffer, std::size_t index) const {
    return real().decode(word_at(buffer, type_size(type), index));
  }

  // The first element that is wrong, if a value has been coded at most `codings` times.
  [[nodiscard]] std::string find_flaw(const Bytes& output, int codings, int divisor = 1) const {
    const std::size_t count = inputs[0].size() / type_size(type);
    double block_magnitudes = 0;
    for (std::size_t index = 0; index < count; ++index) {
      if (index % block == 0) block_magnitudes = magnitudes(index, std::min(index + block, count));
      const double total =
          compression == BOLTCCL_COMPRESS_INT8 ? block_magnitudes : magnitudes(index, index + 1);
      double exact = 0;
      for (const Bytes& input : inputs) exact += at(input, index) / divisor;
      const double bound = (std::pow(1 + 1.0 / 250, codings) - 1) * total / divisor +
                           0x1p-126 * static_cast<double>(inputs.size());
      const auto rounded = [&](double value) { return real().decode(real().encode(value)); };
      const double actual = at(output, index);
      if (std::isnan(exact)
              ? std::isnan(actual)
              : actual >= rounded(exact - bound) && actual <= rounded(exact + bound)) {
        continue;
      }
      return "element " + std::to_string(index) + " is " + std::to_string(actual / exact) +
             " times its exact value";
    }
    return "";
  }

  boltccl_type_t type;
  boltccl_compression_t compression;
  std::vector<Bytes> inputs;

 private:
  // The sum over the ranks of the greatest finite magnitude in a range.
  [[nodiscard]] double magnitudes(std::size_t begin, std::size_t end) const {
    double total = 0;
    for (const Bytes& input : inputs) {
      double greatest = 0;
      for (std::size_t index = begin; index < end; ++index) {
        const double value = std::abs(at(input, index));
        if (std::isfinite(value)) greatest = std::max(greatest, value);
      }
      total += greatest;
    }
    return total;
  }
};

inline constexpr std::array<std::pair<boltccl_type_t, boltccl_compression_t>, 6> codecs = {{
    {BOLTCCL_FLOAT32, BOLTCCL_COMPRESS_BF16},
    {BOLTCCL_FLOAT64, BOLTCCL_COMPRESS_BF16},
    {BOLTCCL_FLOAT16, BOLTCCL_COMPRESS_INT8},
    {BOLTCCL_BFLOAT16, BOLTCCL_COMPRESS_INT8},
    {BOLTCCL_FLOAT32, BOLTCCL_COMPRESS_INT8},
    {BOLTCCL_FLOAT64, BOLTCCL_COMPRESS_INT8},
}};

}  // namespace boltccl::reference
