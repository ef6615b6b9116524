#include "support/ranks.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <future>
#include <stdexcept>
#include <thread>

#include "platform/process.hpp"
#include "support/expect.hpp"

namespace boltccl::testing {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds longest_job{180};
constexpr std::chrono::seconds longest_wait{60};

}  // namespace

void run_threads(int count, const std::function<void(int index)>& body) {
  platform::allow_descriptors(4096);  // both ends of every link are in this process
  std::vector<std::future<void>> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) {
    threads.push_back(std::async(std::launch::async, body, index));
  }
  const Clock::time_point deadline = Clock::now() + longest_job;
  std::string failures;
  for (int index = 0; index < count; ++index) {
    if (threads[index].wait_until(deadline) != std::future_status::ready) {
      fmt::print(stderr, "{}thread {} of {} hangs\n", failures, index, count);
      std::abort();
    }
    try {
      threads[index].get();
    } catch (const std::exception& error) {
      failures += fmt::format("[{}] {}\n", index, error.what());
    }
  }
  if (!failures.empty()) throw std::runtime_error(failures);
}

void run_ranks(int size, const Config& config, const RankBody& body) {
  const UniqueId id = make_unique_id();
  run_threads(size, [&](int rank) {
    Communicator world(id, rank, size, config);
    try {
      body(world);
    } catch (...) {
      if (world.handle() != nullptr) world.abort();
      throw;
    }
  });
}

void await(const std::function<bool()>& holds) {
  const Clock::time_point deadline = Clock::now() + longest_wait;
  while (!holds()) {
    if (Clock::now() > deadline) throw std::runtime_error("waited in vain");
    pause(std::chrono::milliseconds(1));
  }
}

void pause(std::chrono::milliseconds length) { std::this_thread::sleep_for(length); }

std::vector<std::uint8_t> pattern(std::size_t bytes, int seed) {
  std::vector<std::uint8_t> data(bytes);
  std::uint32_t state = static_cast<std::uint32_t>(seed) * 2654435761U;
  for (std::uint8_t& byte : data) {
    state = state * 1664525 + 1013904223;
    byte = static_cast<std::uint8_t>(state >> 24);
  }
  return data;
}

void check_all_reduce(const Communicator& comm, std::size_t count) {
  const auto rank = static_cast<std::size_t>(comm.rank());
  const auto size = static_cast<std::size_t>(comm.size());
  std::vector<std::size_t> values(count);
  std::vector<std::size_t> sums(count);
  for (std::size_t i = 0; i < count; ++i) {
    values[i] = i + rank;
    sums[i] = i * size + size * (size - 1) / 2;
  }
  comm.all_reduce(values);
  EXPECT(values == sums);
}

}  // namespace boltccl::testing
