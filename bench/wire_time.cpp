// One rank of bench/wire: times a collective on the simulated wire, from a common start to the last
// rank's finish, beside the reference schedule. All ranks share this machine's clock.
//
//   bench_wire_time OPERATION mesh|ring CABLES SLOW_DOWN COMPRESSIONS BYTES...
//
// An all-reduce gets a further row for each name in COMPRESSIONS, such as "bf16,int8".
#include <boltccl/boltccl.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <string>
#include <thread>
#include <vector>

#include "wire_model/reference.hpp"

namespace {

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// It differs by rank and by place, so that a block from the wrong rank or offset is noticed.
constexpr std::size_t greatest_value = 251;
float value_of(std::size_t rank, std::size_t index) {
  return static_cast<float>((index + 37 * rank) % greatest_value + 1);
}

class Trial {
 public:
  Trial(const boltccl::Communicator& world, std::string operation, std::size_t bytes,
        boltccl::Compression compression = {})
      : world_(world), operation_(std::move(operation)), compression_(compression) {
    const std::size_t parts = operation_ == "all_gather" ? world.size() : 1;
    input_.resize(std::max<std::size_t>(bytes / sizeof(float) / parts, 1));
    for (std::size_t i = 0; i < input_.size(); ++i) input_[i] = value_of(world.rank(), i);
    output_.resize(input_.size() * parts);
  }

  // In real seconds. The host's own hiccups only ever add, so the quickest run is the wire's.
  double time(double slow_down) {
    const int runs = input_.size() > (1U << 20) ? 2 : 5;
    double quickest = 1e9;
    for (int run = 0; run < runs; ++run) {
      std::ranges::fill(output_, 0);
      std::array start = {now()};
      world_.all_reduce(start, boltccl::Op::max);
      start[0] += 20e-6 * slow_down + 1e-3;  // by then every rank has heard
      while (now() < start[0]) std::this_thread::yield();
      call();
      std::array elapsed = {now() - start[0]};
      // A rank that is done must not load the wire, or the cores, while others are not.
      std::this_thread::sleep_for(std::chrono::duration<double>(20e-6 * slow_down));
      world_.all_reduce(elapsed, boltccl::Op::max);
      quickest = std::min(quickest, elapsed[0]);
    }
    check();
    return quickest;
  }

 private:
  void call() {
    if (operation_ == "all_reduce") return world_.all_reduce(input_, output_, compression_);
    if (operation_ == "all_gather") return world_.all_gather(input_, output_);
    world_.broadcast(input_, output_, 0);
  }

  [[nodiscard]] float expected(std::size_t index) const {
    if (operation_ == "all_gather") return value_of(index / input_.size(), index % input_.size());
    if (operation_ == "broadcast") return value_of(0, index);
    float sum = 0;
    for (int rank = 0; rank < world_.size(); ++rank) sum += value_of(rank, index);
    return sum;
  }

  // A lossy sum gets the bound of docs/numerics.md, for a value that every rank has coded.
  void check() const {
    const double ranks = world_.size();
    const bool exact = compression_ == boltccl::Compression::none;
    const double allowed = exact ? 0 : (std::pow(1.004, ranks) - 1) * ranks * greatest_value;
    for (std::size_t i = 0; i < output_.size(); ++i) {
      if (std::abs(output_[i] - expected(i)) <= allowed) continue;
      throw std::runtime_error(fmt::format("{} gave a wrong element at {}", operation_, i));
    }
  }

  const boltccl::Communicator& world_;
  std::string operation_;
  boltccl::Compression compression_;
  std::vector<float> input_;
  std::vector<float> output_;
};

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::string& operation = words.at(0);
  const bool ring = words.at(1) == "ring";
  const int cables = std::stoi(words.at(2));
  const double slow_down = std::stod(words.at(3));
  const auto world = boltccl::Communicator::from_environment();
  const boltccl::wire_model::Reference model{static_cast<double>(world.size()),
                                             {.latency = 6e-6, .rate = 9.2e9 * cables}};
  std::string line = fmt::format("{:<10} {} of {}, {} cable{}", operation, words[1], world.size(),
                                 cables, cables == 1 ? " " : "s");
  std::vector<std::pair<std::size_t, double>> exact;
  for (std::size_t index = 5; index < words.size(); ++index) {
    const std::size_t bytes = std::stoull(words[index]);
    const auto size = static_cast<double>(bytes);
    double reference = ring ? model.ring_all_reduce(size) : model.mesh_all_reduce(size);
    if (operation == "all_gather") reference = model.direct(size / model.ranks);
    if (operation == "broadcast") reference = model.mesh_broadcast(size);
    const double time = Trial(world, operation, bytes).time(slow_down) / slow_down;
    exact.emplace_back(bytes, time);
    line += fmt::format(" {:>14}{}", fmt::format("{:.1f}/{:.1f}", time * 1e6, reference * 1e6),
                        time > boltccl::wire_model::allowance(reference) ? '!' : ' ');
  }
  for (boltccl_compression_t form = 1; form < BOLTCCL_COMPRESSION_COUNT; ++form) {
    const char* name = boltccl_compression_name(form);
    if (operation != "all_reduce" || words.at(4).find(name) == std::string::npos) continue;
    line += fmt::format("\n{:<30}", fmt::format("  as {}, and its speed-up", name));
    for (const auto& [bytes, exact_time] : exact) {
      Trial trial(world, operation, bytes, static_cast<boltccl::Compression>(form));
      const double time = trial.time(slow_down) / slow_down;
      line += fmt::format(" {:>14} ", fmt::format("{:.1f} {:.2f}x", time * 1e6, exact_time / time));
    }
  }
  if (world.rank() == 0) fmt::print("{}\n", line);
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 1;
}
