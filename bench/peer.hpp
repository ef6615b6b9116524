// The body of a program that times another library by the method of `boltccl bench`:
//
//   PROGRAM all_reduce|all_gather|broadcast BYTES...
//
// Rank 0 prints "BYTES FRESH_US STEADY_US" for each size. The data is float32, BYTES is the larger
// buffer, a broadcast is in place, and every result is checked.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <cstdio>
#include <span>
#include <stdexcept>
#include <string>

#include "platform/memory.hpp"
#include "timing/method.hpp"

namespace boltccl::bench {

template <class T>
concept Peer =
    requires(T peer, std::span<float> in, std::span<float> out, std::span<double> times) {
      { peer.rank() } -> std::convertible_to<int>;
      { peer.size() } -> std::convertible_to<int>;
      peer.all_reduce(in, out);
      peer.all_gather(in, out);
      peer.broadcast(out, 0);
      peer.barrier();
      peer.keep_slowest(times);
    };

enum class Collective : std::uint8_t { all_reduce, all_gather, broadcast };

inline Collective parse_collective(const std::string& name) {
  if (name == "all_reduce") return Collective::all_reduce;
  if (name == "all_gather") return Collective::all_gather;
  if (name == "broadcast") return Collective::broadcast;
  throw std::invalid_argument("give all_reduce, all_gather or broadcast, and then sizes in bytes");
}

// One size of one collective, as a timing::Subject.
template <Peer P>
class PeerWorkload {
 public:
  PeerWorkload(P& peer, Collective collective, std::size_t bytes)
      : peer_(peer),
        collective_(collective),
        blocks_(collective == Collective::all_gather ? peer.size() : 1),
        count_(std::max<std::size_t>(bytes / sizeof(float) / blocks_, 1)),
        input_memory_(count_ * sizeof(float)),
        output_memory_(count_ * blocks_ * sizeof(float)),
        input_(reinterpret_cast<float*>(input_memory_.data()), count_),
        output_(reinterpret_cast<float*>(output_memory_.data()), count_ * blocks_) {}

  [[nodiscard]] int turns() const { return broadcasts() ? peer_.size() : 1; }
  [[nodiscard]] timing::Buffers buffers(int turn) const {
    return {std::as_writable_bytes(source(turn)), std::as_writable_bytes(output_)};
  }
  static timing::Stamp stamp() { return std::bit_cast<timing::Stamp>(std::array{1.0f, 1.0f}); }
  void barrier() { peer_.barrier(); }
  void agree(std::span<double> times) { peer_.keep_slowest(times); }

  void call(int turn) {
    switch (collective_) {
      case Collective::all_reduce: peer_.all_reduce(input_, output_); break;
      case Collective::all_gather: peer_.all_gather(input_, output_); break;
      case Collective::broadcast: peer_.broadcast(output_, turn); break;
    }
  }

  void check() {
    for (int turn = 0; turn < turns(); ++turn) {
      std::ranges::fill(output_, -1.0f);
      const std::span<float> mine = source(turn);
      for (std::size_t i = 0; i < mine.size(); ++i) mine[i] = value(peer_.rank(), i);
      call(turn);
      for (std::size_t i = 0; i < output_.size(); ++i) {
        if (output_[i] == expected(turn, i)) continue;
        throw std::runtime_error("wrong result at element " + std::to_string(i));
      }
    }
  }

 private:
  [[nodiscard]] bool broadcasts() const { return collective_ == Collective::broadcast; }

  [[nodiscard]] std::span<float> source(int turn) const {
    if (!broadcasts()) return input_;
    return turn == peer_.rank() ? output_ : std::span<float>();
  }

  static float value(std::size_t rank, std::size_t index) {
    return static_cast<float>((index + 100 * rank) % 1021);
  }

  [[nodiscard]] float expected(int turn, std::size_t index) const {
    if (broadcasts()) return value(turn, index);
    if (collective_ == Collective::all_gather) return value(index / count_, index % count_);
    float sum = 0;
    for (int rank = 0; rank < peer_.size(); ++rank) sum += value(rank, index);
    return sum;
  }

  P& peer_;
  Collective collective_;
  std::size_t blocks_;
  std::size_t count_;
  platform::Mapping input_memory_;  // allocated as `boltccl bench` does, for the same alignment
  platform::Mapping output_memory_;
  std::span<float> input_;
  std::span<float> output_;
};

template <Peer P>
int time_peer(int argc, char** argv) try {
  const Collective collective = parse_collective(argc > 2 ? argv[1] : "");
  const timing::Clock clock;
  P peer;
  for (int i = 2; i < argc; ++i) {
    const std::size_t bytes = std::stoull(argv[i]);
    PeerWorkload workload(peer, collective, bytes);
    workload.check();
    timing::Timer timer(workload, clock);
    const double fresh = timer.fresh();
    const double steady = timer.steady();
    workload.check();
    if (peer.rank() == 0) std::printf("%zu %.4f %.4f\n", bytes, fresh, steady);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return 1;
}

}  // namespace boltccl::bench
