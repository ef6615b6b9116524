// One rank's shard of a transformer layer in the style of Llama and Qwen3.
//
// Each of the two blocks takes the whole input. Its first matrices are split by rows, and its last
// by the matching columns, so it gives a partial result, and the sum over the ranks is the whole.
#pragma once

#include "options.hpp"
#include "weights.hpp"

// RMSNorm of each column.
Matrix normalize(const Matrix& x, const Vector& gains);

// Grouped-query attention. A rank has a share of the query heads, and computes and caches the
// key-value heads that those use: one whose group spans several ranks is held by each of them.
class Attention {
 public:
  Attention(const Shape& shape, int layer, int rank, int ranks);

  // The first token of `x` is at `position`, and all earlier ones are in the cache.
  Matrix partial(const Matrix& x, int position);

 private:
  [[nodiscard]] Matrix encode(Matrix heads, const Vector& gains, int position) const;

  int head_size_;
  int group_size_;
  Range heads_;
  Range kv_heads_;
  Vector norm_, query_norm_, key_norm_;
  Matrix query_, key_, value_, output_;
  Matrix cached_keys_, cached_values_;
};

// SwiGLU. A rank has a share of the intermediate values.
class FeedForward {
 public:
  FeedForward(const Shape& shape, int layer, int rank, int ranks);

  [[nodiscard]] Matrix partial(const Matrix& x) const;

 private:
  Vector norm_;
  Matrix gate_, up_, down_;
};
