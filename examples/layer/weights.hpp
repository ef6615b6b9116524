// Made-up weights. Each is a hash of its place, so a rank makes its own shard and nothing more.
#pragma once

#include <Eigen/Core>

#include <cmath>
#include <cstdint>

// Activations have a column for each token.
using Matrix = Eigen::MatrixXf;
using Vector = Eigen::VectorXf;

struct Range {
  int first;
  int count;

  [[nodiscard]] int end() const { return first + count; }
  [[nodiscard]] Range times(int unit) const { return {first * unit, count * unit}; }
};

// One of `parts` runs that cover `total` and differ in length by at most one. It may be empty.
inline Range share(int total, int part, int parts) {
  const int first = total * part / parts;
  return {first, total * (part + 1) / parts - first};
}

enum class Tensor : std::uint8_t {
  input,
  attention_norm,
  query,
  key,
  value,
  query_norm,
  key_norm,
  output,
  feed_forward_norm,
  gate,
  up,
  down,
};

// Part of a tensor whose values are spread evenly from -1 to 1.
inline Matrix noise(int layer, Tensor tensor, Range rows, Range columns) {
  const std::uint64_t name = 16 * layer + static_cast<int>(tensor);
  return Matrix::NullaryExpr(rows.count, columns.count, [=](Eigen::Index i, Eigen::Index j) {
    std::uint64_t bits = name << 48 | (rows.first + i) << 24 | (columns.first + j);
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;  // SplitMix64's mixer
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return static_cast<float>(bits >> 40) * 0x1p-23F - 1;
  });
}

// Part of a projection, scaled so that the whole keeps the variance of its `inputs` values.
inline Matrix projection(int layer, Tensor tensor, Range rows, Range columns, int inputs) {
  return noise(layer, tensor, rows, columns) * std::sqrt(3 / static_cast<float>(inputs));
}

// The gains of a norm, from 0.5 to 1.5.
inline Vector gains(int layer, Tensor tensor, int size) {
  return noise(layer, tensor, {0, size}, {0, 1}).array() / 2 + 1;
}
