#include "mpi/mlx.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <string_view>
#include <vector>

namespace boltccl::mpi {
namespace {

constexpr int probe_pairs = 4096;
constexpr double infinity = std::numeric_limits<double>::infinity();

struct HalfFloat {
  boltccl_type_t type;
  int fraction_bits;

  [[nodiscard]] int bias() const { return (1 << (14 - fraction_bits)) - 1; }

  [[nodiscard]] double decode(std::uint16_t bits) const {
    const int exponent = (bits & 0x7FFF) >> fraction_bits;
    const int fraction = bits & ((1 << fraction_bits) - 1);
    if (exponent > 2 * bias() && fraction != 0) return std::numeric_limits<double>::quiet_NaN();
    const int significand = fraction + (exponent == 0 ? 0 : 1 << fraction_bits);
    const double size = std::ldexp(significand, std::max(exponent, 1) - bias() - fraction_bits);
    return overflowed(bits & 0x8000 ? -size : size);
  }

  [[nodiscard]] double round(double value) const {
    if (value == 0 || !std::isfinite(value)) return value;
    const int last_place = std::max(std::ilogb(value), 1 - bias()) - fraction_bits;
    return overflowed(std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place));
  }

  [[nodiscard]] double overflowed(double value) const {
    return std::abs(value) < std::ldexp(2, bias()) ? value : std::copysign(infinity, value);
  }

  [[nodiscard]] double reduce(boltccl_op_t op, double left, double right) const {
    if (op == BOLTCCL_SUM) return round(left + right);
    return op == BOLTCCL_MIN ? std::min(left, right) : std::max(left, right);
  }
};

struct Probe {
  std::vector<std::uint16_t> left;
  std::vector<std::uint16_t> right;
  std::vector<std::uint16_t> results;

  // Half of the pairs are close in size, so that their sums round, tie and cancel.
  Probe(const Datatype* type, UserFunction function) {
    std::mt19937 random(1);
    for (int i = 0; i < probe_pairs; ++i) {
      left.push_back(random());
      right.push_back(left.back() ^ (random() & (i % 2 == 0 ? 0xFFFF : 0x81FF)));
    }
    results = right;
    apply(function, left.data(), results.data(), probe_pairs, type);
  }

  // MLX's minimum and maximum of a NaN depend on the order of the operands, so NaNs prove nothing.
  [[nodiscard]] bool agrees_with(const HalfFloat& format, boltccl_op_t op) const {
    for (int i = 0; i < probe_pairs; ++i) {
      const double a = format.decode(left[i]);
      const double b = format.decode(right[i]);
      if (!std::isnan(a + b) && format.decode(results[i]) != format.reduce(op, a, b)) return false;
    }
    return true;
  }
};

}  // namespace

bool lies_in_mlx(const void* code) {
  Dl_info library{};
  if (::dladdr(code, &library) == 0 || library.dli_fname == nullptr) return false;
  const std::string_view path = library.dli_fname;
  return path.substr(path.rfind('/') + 1).starts_with("libmlx.");
}

std::optional<Reduction> recognize_mlx(const Datatype& type, UserFunction function) {
  const bool is_two_bytes = type.element->type == BOLTCCL_UINT8 && type.elements == 2;
  if (!is_two_bytes || !lies_in_mlx(reinterpret_cast<const void*>(function))) return std::nullopt;
  const Probe probe(&type, function);
  std::vector<Reduction> fitting;
  for (const HalfFloat format : {HalfFloat{BOLTCCL_FLOAT16, 10}, HalfFloat{BOLTCCL_BFLOAT16, 7}}) {
    for (const boltccl_op_t op : {BOLTCCL_SUM, BOLTCCL_MIN, BOLTCCL_MAX}) {
      if (probe.agrees_with(format, op)) fitting.push_back({format.type, op, 1});
    }
  }
  if (fitting.size() != 1) return std::nullopt;
  return fitting.front();
}

}  // namespace boltccl::mpi
