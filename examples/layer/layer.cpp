#include "layer.hpp"

namespace {

constexpr float norm_epsilon = 1e-6F;
constexpr double rope_base = 1e6;

// The groups that hold any of the heads.
Range groups_of(Range heads, int group_size) {
  if (heads.count == 0) return {0, 0};
  const int first = heads.first / group_size;
  return {first, (heads.end() - 1) / group_size + 1 - first};
}

// Softmax of each column, over the rows up to its own position. Later tokens get no weight.
void causal_softmax(Matrix& scores, int position) {
  for (int token = 0; token < scores.cols(); ++token) {
    auto seen = scores.col(token).head(position + token + 1).array();
    seen = (seen - seen.maxCoeff()).exp();
    seen /= seen.sum();
    scores.col(token).tail(scores.rows() - seen.size()).setZero();
  }
}

}  // namespace

Matrix normalize(const Matrix& x, const Vector& gains) {
  Matrix result(x.rows(), x.cols());
  for (int token = 0; token < x.cols(); ++token) {
    const float mean_square = x.col(token).squaredNorm() / static_cast<float>(x.rows());
    result.col(token) = x.col(token).cwiseProduct(gains) / std::sqrt(mean_square + norm_epsilon);
  }
  return result;
}

Attention::Attention(const Shape& shape, int layer, int rank, int ranks)
    : head_size_(shape.head_size),
      group_size_(shape.heads / shape.kv_heads),
      heads_(share(shape.heads, rank, ranks)),
      kv_heads_(groups_of(heads_, group_size_)),
      norm_(gains(layer, Tensor::attention_norm, shape.hidden)),
      query_norm_(gains(layer, Tensor::query_norm, head_size_)),
      key_norm_(gains(layer, Tensor::key_norm, head_size_)) {
  const Range hidden{0, shape.hidden};
  const Range queries = heads_.times(head_size_);
  const Range keys = kv_heads_.times(head_size_);
  query_ = projection(layer, Tensor::query, queries, hidden, shape.hidden);
  key_ = projection(layer, Tensor::key, keys, hidden, shape.hidden);
  value_ = projection(layer, Tensor::value, keys, hidden, shape.hidden);
  output_ = projection(layer, Tensor::output, hidden, queries, shape.heads * head_size_);
  cached_keys_.resize(keys.count, shape.prompt + shape.decode);
  cached_values_.resizeLike(cached_keys_);
}

// QK-norm of each head, and then RoPE: value i and its twin in the head's other half are a point,
// which turns by an angle that grows with the token's position.
Matrix Attention::encode(Matrix heads, const Vector& gains, int position) const {
  for (int row = 0; row < heads.rows(); row += head_size_) {
    heads.middleRows(row, head_size_) = normalize(heads.middleRows(row, head_size_), gains);
  }
  const int half = head_size_ / 2;
  for (int token = 0; token < heads.cols(); ++token) {
    for (int i = 0; i < half; ++i) {
      const double angle = (position + token) * std::pow(rope_base, -1.0 * i / half);
      const auto cos = static_cast<float>(std::cos(angle));
      const auto sin = static_cast<float>(std::sin(angle));
      for (int row = i; row < heads.rows(); row += head_size_) {
        const float x = heads(row, token);
        const float y = heads(row + half, token);
        heads(row, token) = x * cos - y * sin;
        heads(row + half, token) = x * sin + y * cos;
      }
    }
  }
  return heads;
}

Matrix Attention::partial(const Matrix& x, int position) {
  const Matrix input = normalize(x, norm_);
  const Matrix queries = encode(query_ * input, query_norm_, position);
  cached_keys_.middleCols(position, x.cols()) = encode(key_ * input, key_norm_, position);
  cached_values_.middleCols(position, x.cols()) = value_ * input;

  Matrix mixed(queries.rows(), x.cols());
  for (int head = heads_.first; head < heads_.end(); ++head) {
    const int row = (head - heads_.first) * head_size_;
    const int kv_row = (head / group_size_ - kv_heads_.first) * head_size_;
    const auto keys = cached_keys_.block(kv_row, 0, head_size_, position + x.cols());
    const auto values = cached_values_.block(kv_row, 0, head_size_, position + x.cols());
    Matrix scores = keys.transpose() * queries.middleRows(row, head_size_);
    scores /= std::sqrt(static_cast<float>(head_size_));
    causal_softmax(scores, position);
    mixed.middleRows(row, head_size_) = values * scores;
  }
  return output_ * mixed;
}

FeedForward::FeedForward(const Shape& shape, int layer, int rank, int ranks)
    : norm_(gains(layer, Tensor::feed_forward_norm, shape.hidden)) {
  const Range hidden{0, shape.hidden};
  const Range mine = share(shape.intermediate, rank, ranks);
  gate_ = projection(layer, Tensor::gate, mine, hidden, shape.hidden);
  up_ = projection(layer, Tensor::up, mine, hidden, shape.hidden);
  down_ = projection(layer, Tensor::down, hidden, mine, shape.intermediate);
}

Matrix FeedForward::partial(const Matrix& x) const {
  const Matrix input = normalize(x, norm_);
  const Matrix gate = gate_ * input;
  Matrix inner = up_ * input;
  inner.array() *= gate.array() / (1 + (-gate.array()).exp());
  return down_ * inner;
}
