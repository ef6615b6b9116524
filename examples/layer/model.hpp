// Layers across ranks. All the example's communication is here.
//
// The ranks form a grid with a row for each pipeline stage. A stage has a share of the layers, and
// each of its ranks a shard of every one of those. With four ranks and two stages:
//
//   stage 0:  rank 0 -- rank 1     --  two all-reduces a layer
//               |         |        |   one send and receive a pass
//   stage 1:  rank 2 -- rank 3
#pragma once

#include <boltccl/boltccl.hpp>

#include <chrono>
#include <vector>

#include "layer.hpp"

using Seconds = std::chrono::duration<double>;

// Prefill or decode, as this rank saw it.
struct Phase {
  Matrix output;  // of this rank's stage
  Seconds total{};
  Seconds communication{};  // which includes waiting for slower ranks and for other stages
};

struct Generation {
  Phase prefill;
  Phase decode;
};

class Model {
 public:
  // `stages` must divide the number of ranks.
  Model(const Shape& shape, const boltccl::Communicator& world, int stages);

  Generation generate();

 private:
  struct Layer {
    Attention attention;
    FeedForward feed_forward;
  };

  Phase run(Range tokens, int tokens_a_pass);
  void forward(Matrix& x, int position);
  void communicate(auto call);

  Shape shape_;
  boltccl::Communicator stage_;     // this rank's row
  boltccl::Communicator pipeline_;  // this rank's column
  std::vector<Layer> layers_;
  Seconds communication_{};
};
