#include "model.hpp"

#include <span>

namespace {

using Clock = std::chrono::steady_clock;

std::span<float> values_of(Matrix& matrix) {
  return {matrix.data(), static_cast<std::size_t>(matrix.size())};
}

}  // namespace

Model::Model(const Shape& shape, const boltccl::Communicator& world, int stages)
    : shape_(shape),
      stage_(*world.split(world.rank() / (world.size() / stages))),
      pipeline_(*world.split(stage_.rank())) {
  const Range mine = share(shape.layers, pipeline_.rank(), stages);
  for (int layer = mine.first; layer < mine.end(); ++layer) {
    layers_.push_back({Attention(shape, layer, stage_.rank(), stage_.size()),
                       FeedForward(shape, layer, stage_.rank(), stage_.size())});
  }
}

void Model::communicate(auto call) {
  const auto start = Clock::now();
  call();
  communication_ += Clock::now() - start;
}

void Model::forward(Matrix& x, int position) {
  const auto add_sum_of = [&](Matrix partial) {
    communicate([&] { stage_.all_reduce(values_of(partial)); });
    x += partial;
  };
  const int stage = pipeline_.rank();
  if (stage > 0) communicate([&] { pipeline_.receive(values_of(x), stage - 1); });
  for (Layer& layer : layers_) {
    add_sum_of(layer.attention.partial(x, position));
    add_sum_of(layer.feed_forward.partial(x));
  }
  if (stage + 1 < pipeline_.size()) communicate([&] { pipeline_.send(values_of(x), stage + 1); });
}

// The input tokens are fixed, so that an error cannot grow by being fed back. A real model learns
// each from the pass before, so a barrier keeps the first stage from running ahead.
Phase Model::run(Range tokens, int tokens_a_pass) {
  Matrix values = noise(0, Tensor::input, {0, shape_.hidden}, tokens);
  communication_ = {};
  const auto start = Clock::now();
  for (int done = 0; done < tokens.count; done += tokens_a_pass) {
    Matrix x = values.middleCols(done, tokens_a_pass);
    forward(x, tokens.first + done);
    values.middleCols(done, tokens_a_pass) = x;
    communicate([&] { pipeline_.barrier(); });
  }
  return {std::move(values), Clock::now() - start, communication_};
}

Generation Model::generate() {
  return {run({0, shape_.prompt}, shape_.prompt), run({shape_.prompt, shape_.decode}, 1)};
}
