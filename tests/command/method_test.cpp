#include "command/timing/method.hpp"

#include <numeric>

#include "support/catch.hpp"

namespace boltccl::timing {
namespace {

// Notes what the timer does to it, and answers with the times of a scripted slowest rank.
struct Recorder {
  std::vector<double> slowest;
  std::vector<int> calls = {};
  int fresh_calls = 0;
  std::array<std::byte, 132> input = {};
  std::size_t batches = 0;

  static int turns() { return 3; }
  Buffers buffers(int /*turn*/) { return {input, input}; }
  static Stamp stamp() { return {std::byte{1}}; }
  static void barrier() {}
  void agree(std::span<double> times) { times[0] = slowest.at(batches++); }
  void call(int turn) {
    calls.push_back(turn);
    if (std::ranges::count(input, std::byte{1}) == 3) ++fresh_calls;  // one in each line
    input = {};
  }
};

TEST_CASE("fresh is the median with the call, less the median without") {
  Recorder subject{{9, 90, 11, 12, 10, 8, 7, 13, 6, /* without */ 3, 3, 1, 50, 2, 4, 5, 3, 3}};
  const Clock clock;
  CHECK(Timer(subject, clock, 3).fresh() == 10 - 3);
  CHECK(subject.calls.size() == 27);
  CHECK(subject.fresh_calls == 27);
}

TEST_CASE("steady calls leave the buffers alone, and take whole rounds of turns") {
  Recorder subject{{5, 4, 3, 2, 1, 6, 7, 8, 900}};
  const Clock clock;
  CHECK(Timer(subject, clock, 4).steady() == 5);
  CHECK(subject.fresh_calls == 0);
  REQUIRE(subject.calls.size() == 9 * 6);
  for (std::size_t i = 0; i < subject.calls.size(); ++i) {
    CHECK(subject.calls[i] == static_cast<int>(i % 3));
  }
}

TEST_CASE("a batch is sized in real time, also on a slowed wire") {
  Recorder real{{5}};
  Recorder slowed{{5}};
  CHECK(Timer(real, Clock()).calls_per_batch() == 1002);
  CHECK(Timer(slowed, Clock::simulating(100)).calls_per_batch() == 12);
}

TEST_CASE("a brief timer doubles its batch until it is long enough, and shortens long ones") {
  const Clock clock;
  Recorder quick{{10, 10, 10, 10, 10, 10, 10, /* steady */ 7, 9, 8}};
  auto timer = Timer<Recorder>::brief(quick, clock);
  CHECK(timer.calls_per_batch() == 96);
  CHECK(timer.steady() == 8);

  Recorder slow{{9000, /* steady */ 7000}};
  CHECK(Timer<Recorder>::brief(slow, clock).steady() == 7000);
}

TEST_CASE("percentiles go by nearest rank") {
  std::vector<double> values(200);
  std::iota(values.rbegin(), values.rend(), 1);
  CHECK(percentile(values, 50) == 100);
  CHECK(percentile(values, 99) == 198);
  CHECK(percentile(std::span(values).subspan(197, 1), 99) == 198);
}

}  // namespace
}  // namespace boltccl::timing
