// How a collective is timed, written once for `boltccl bench` and for the peers in bench/.
//
// Fresh:  the input is rewritten before each call and the output is read after it, as a model does.
//         The same loop without the call is timed too, and subtracted.
// Steady: calls run back to back on untouched buffers, as OSU and nccl-tests time them.
//
// Each is the median of nine batches, and a batch takes as long as its slowest rank.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

namespace boltccl::timing {

// The source of every figure. On a simulated wire that runs `slowdown` times slower than the real
// one, it reads the time that the real one would take.
class Clock {
 public:
  Clock() = default;
  static Clock simulating(double slowdown) {
    Clock clock;
    clock.slowdown_ = slowdown;
    clock.simulated_ = true;
    return clock;
  }

  [[nodiscard]] double now_us() const {
    const std::chrono::duration<double, std::micro> real = std::chrono::steady_clock::now() - zero_;
    return real.count() / slowdown_;
  }
  [[nodiscard]] double slowdown() const { return slowdown_; }
  [[nodiscard]] bool simulated() const { return simulated_; }

 private:
  std::chrono::steady_clock::time_point zero_ = std::chrono::steady_clock::now();
  double slowdown_ = 1;
  bool simulated_ = false;
};

// One rank's side of a call. A buffer that the call does not use on this rank is empty.
struct Buffers {
  std::span<std::byte> input;
  std::span<std::byte> output;
};

// Eight bytes of valid elements, with which the input is rewritten.
using Stamp = std::array<std::byte, 8>;

// Calls take turns numbered 0 to turns() - 1, so that a root can move on with each call: a fixed
// one would run ahead of its receivers, unmeasured.
template <class T>
concept Subject = requires(T subject, int turn, std::span<double> times) {
  { subject.turns() } -> std::convertible_to<int>;
  { subject.buffers(turn) } -> std::convertible_to<Buffers>;
  { subject.stamp() } -> std::convertible_to<Stamp>;
  subject.call(turn);
  subject.barrier();
  subject.agree(times);  // replaces each with the slowest rank's
};

struct Percentiles {
  double p50 = 0;
  double p99 = 0;
};

// The nearest-rank percentile.
inline double percentile(std::span<double> values, std::size_t percent) {
  const std::size_t place = (values.size() * percent + 99) / 100 - 1;
  std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(place));
  return values[place];
}

inline constexpr std::size_t touch_stride = 64;  // reaches every cache line

inline void produce(std::span<std::byte> input, Stamp stamp) {
  std::size_t at = 0;
  for (; at + stamp.size() <= input.size(); at += touch_stride) {
    std::memcpy(&input[at], stamp.data(), stamp.size());
  }
  if (at < input.size()) std::memcpy(&input[at], stamp.data(), input.size() - at);
  std::atomic_signal_fence(std::memory_order_seq_cst);  // the compiler may not drop the stores
}

inline void consume(std::span<const std::byte> output) {
  const volatile std::byte* bytes = output.data();
  for (std::size_t at = 0; at < output.size(); at += touch_stride) {
    [[maybe_unused]] const std::byte seen = bytes[at];
  }
}

// Every rank makes the same calls on its Timer, and gets the same microseconds a call.
template <Subject S>
class Timer {
 public:
  // With no `calls` given, a batch gets as many as fill about 5 ms.
  Timer(S& subject, const Clock& clock, int calls = 0)
      : subject_(subject), clock_(clock), turns_(subject.turns()), stamp_(subject.stamp()) {
    if (calls == 0) {
      calls_ = std::max(4, 2 * turns_);
      const double real_us = batch([&](int turn) { fresh_call(turn); }) * clock.slowdown();
      calls = static_cast<int>(batch_us / std::max(real_us, 0.01)) + 2;
    }
    calls_ = (calls + turns_ - 1) / turns_ * turns_;
  }

  [[nodiscard]] int calls_per_batch() const { return calls_; }

  double fresh() {
    const double with_call = median([&](int turn) { fresh_call(turn); });
    const double without = median([&](int turn) { touch_around(turn, [] {}); });
    return std::max(0.0, with_call - without);
  }

  double steady() {
    return median([&](int turn) { subject_.call(turn); });
  }

  // Of single calls on fresh buffers. Each includes one reading of the clock.
  Percentiles percentiles() {
    std::vector<double> times(std::min(static_cast<std::size_t>(calls_) * batches, most_samples));
    subject_.barrier();
    int turn = 0;
    for (double& time : times) {
      touch_around(turn, [&] {
        const double start = clock_.now_us();
        subject_.call(turn);
        time = clock_.now_us() - start;
      });
      turn = next(turn);
    }
    subject_.agree(times);
    return {percentile(times, 50), percentile(times, 99)};
  }

 private:
  static constexpr std::size_t batches = 9;
  static constexpr double batch_us = 5000;
  static constexpr std::size_t most_samples = 100'000;

  [[nodiscard]] int next(int turn) const { return turn + 1 == turns_ ? 0 : turn + 1; }

  void touch_around(int turn, auto action) {
    const Buffers buffers = subject_.buffers(turn);
    produce(buffers.input, stamp_);
    action();
    consume(buffers.output);
  }

  void fresh_call(int turn) {
    touch_around(turn, [&] { subject_.call(turn); });
  }

  double batch(auto step) {
    subject_.barrier();
    const double start = clock_.now_us();
    for (int call = 0, turn = 0; call < calls_; ++call, turn = next(turn)) step(turn);
    double time = (clock_.now_us() - start) / calls_;
    subject_.agree({&time, 1});
    return time;
  }

  double median(auto step) {
    std::array<double, batches> times{};
    for (double& time : times) time = batch(step);
    return percentile(times, 50);
  }

  S& subject_;
  const Clock& clock_;
  int turns_;
  Stamp stamp_;
  int calls_ = 0;
};

}  // namespace boltccl::timing
