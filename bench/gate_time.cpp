// What a gate adds to an all-reduce, as medians in nanoseconds. The two ranks are threads. The main
// one is rank 1 and also rank 0's GPU, so that two cores suffice: it opens rank 0's gate, makes its
// own call, and waits for the end word. Turns of that alternate with turns of plain blocking calls.
#include <boltccl/boltccl.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "platform/waiting.hpp"

namespace {

using boltccl::Clock;
using boltccl::Communicator;
using Times = std::vector<double>;

constexpr std::uint64_t calls_per_turn = 1000;
constexpr int turns = 100;

struct alignas(128) Word {
  std::atomic<std::uint64_t> value = 0;

  std::uint64_t* address() { return reinterpret_cast<std::uint64_t*>(&value); }
};

struct Rank {
  const Communicator& comm;
  std::vector<float> data;
};

void time_calls(Times& times, auto make_call) {
  for (std::uint64_t call = 1; call <= calls_per_turn; ++call) {
    const Clock::time_point start = Clock::now();
    make_call(call);
    times.push_back(std::chrono::duration<double, std::nano>(Clock::now() - start).count());
  }
}

void time_blocking(Rank& other, Rank& own, Times& times) {
  auto thread = std::async(std::launch::async, [&] {
    for (std::uint64_t call = 1; call <= calls_per_turn; ++call) other.comm.all_reduce(other.data);
  });
  time_calls(times, [&](std::uint64_t /*call*/) { own.comm.all_reduce(own.data); });
  thread.get();
}

void time_gated(Rank& other, Rank& own, Times& times) {
  Word start;
  Word end;
  std::vector<boltccl::Request> requests;
  for (std::uint64_t call = 1; call <= calls_per_turn; ++call) {
    const boltccl::Gate gate{start.address(), call, end.address(), call, nullptr};
    requests.push_back(other.comm.gated(gate).all_reduce(other.data));
  }
  time_calls(times, [&](std::uint64_t call) {
    start.value.store(call, std::memory_order_release);
    own.comm.all_reduce(own.data);
    while (end.value.load(std::memory_order_acquire) < call) boltccl::platform::relax();
  });
}

double median(Times& times) {
  std::ranges::nth_element(times, times.begin() + std::ssize(times) / 2);
  return times[times.size() / 2];
}

}  // namespace

int main() try {
  const boltccl::UniqueId id = boltccl::make_unique_id();
  auto joining = std::async(std::launch::async, [&] { return Communicator(id, 0, 2); });
  const Communicator second(id, 1, 2);
  const Communicator first = joining.get();

  fmt::print("{:>8} {:>10} {:>10} {:>10}\n", "bytes", "blocking", "gated", "added");
  for (const std::size_t count : {2, 3584}) {
    Rank other{first, std::vector<float>(count)};
    Rank own{second, std::vector<float>(count)};
    Times blocking;
    Times gated;
    for (int turn = 0; turn < turns; ++turn) {
      time_blocking(other, own, blocking);
      time_gated(other, own, gated);
    }
    fmt::print("{:>8} {:>10.0f} {:>10.0f} {:>10.0f}\n", count * sizeof(float), median(blocking),
               median(gated), median(gated) - median(blocking));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
