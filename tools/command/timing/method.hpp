// How a collective is timed, written once for `boltccl bench` and for the peers in bench/.
//
// Fresh:  the input is rewritten before each call and the output is read after it, as a model does.
//         The same loop without the call is timed too, and subtracted.
// Steady: calls run back to back on untouched buffers, as OSU and nccl-tests time them.
//
// Each is the median of nine batches, and a batch takes as long as its slowest rank. Where
// libraries take turns, a brief timer runs fewer and shorter batches.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <span>
#include <thread>
#include <vector>

namespace boltccl::timing {

// The source of every figure. On a simulated wire that runs `slowdown` times slower than the real
// one, it reads the time that the real one would take. The ranks of one machine read the same time.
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
    const std::chrono::duration<double, std::micro> real =
        std::chrono::steady_clock::now().time_since_epoch();
    return real.count() / slowdown_;
  }
  [[nodiscard]] double slowdown() const { return slowdown_; }
  [[nodiscard]] bool simulated() const { return simulated_; }

 private:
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

  // Warms up, and then measures in a few milliseconds, or in a few calls if those take longer.
  static Timer brief(S& subject, const Clock& clock) {
    Timer timer(subject, clock, 2);
    const auto real_us = [&] {
      return timer.batch([&](int turn) { timer.fresh_call(turn); }) * timer.calls_ *
             clock.slowdown();
    };
    double last = real_us();
    if (last < 2 * batch_us) last = real_us();  // the first may have met sleeping ranks
    while (last < brief_batch_us) {
      timer.calls_ *= 2;
      last = real_us();
    }
    timer.batches_ = last < batch_us ? 3 : 1;
    return timer;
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
  Percentiles percentiles() { return percentiles(std::min(calls_ * batches_, most_samples)); }
  Percentiles percentiles(std::size_t samples) {
    std::vector<double> times(samples);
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

  // Of single calls on fresh buffers, which this rank makes `delay_us` after a common moment: from
  // the last rank's start to the last finish. The ranks must be on one machine.
  double after_delay(double delay_us) {
    std::vector<double> times(batches_);
    int turn = 0;
    for (double& time : times) {
      double moment = clock_.now_us();
      subject_.agree({&moment, 1});
      std::array<double, 2> start_and_finish{};
      touch_around(turn, [&] {
        wait_until(moment + notice_us + delay_us);
        start_and_finish[0] = clock_.now_us();
        subject_.call(turn);
        start_and_finish[1] = clock_.now_us();
      });
      subject_.agree(start_and_finish);
      time = start_and_finish[1] - start_and_finish[0];
      turn = next(turn);
    }
    return percentile(times, 50);
  }

 private:
  static constexpr double brief_batch_us = 500;
  static constexpr double notice_us = 300;  // covers a message, or the overrun of a sleep
  static constexpr double batch_us = 5000;
  static constexpr std::size_t most_samples = 100'000;

  [[nodiscard]] int next(int turn) const { return turn + 1 == turns_ ? 0 : turn + 1; }

  void wait_until(double moment) const {
    const double real_us = (moment - clock_.now_us()) * clock_.slowdown();
    std::this_thread::sleep_for(std::chrono::duration<double, std::micro>(real_us - notice_us));
    while (clock_.now_us() < moment) std::this_thread::yield();
  }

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
    std::vector<double> times(batches_);
    for (double& time : times) time = batch(step);
    return percentile(times, 50);
  }

  S& subject_;
  const Clock& clock_;
  int turns_;
  Stamp stamp_;
  int calls_ = 0;
  std::size_t batches_ = 9;
};

}  // namespace boltccl::timing
