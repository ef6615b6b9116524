// `soak CALLS [RANKS]`: each rank makes that many small mixed calls by shared memory, and a tenth
// as many by TCP and by simulated Thunderbolt, and checks every result. Memory and descriptors must
// be no higher at the end than after the first tenth.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "support/random_call.hpp"
#include "troupe.hpp"

namespace {

using namespace boltccl;
using namespace boltccl::testing;

constexpr std::size_t longest_block = 16;
constexpr long calls_per_group = 2000;

// Element i of the block that rank `from` gives to rank `to` is salt + 100 * from + 10 * to + i.
class Caller {
 public:
  explicit Caller(const Communicator& world)
      : world_(world),
        rank_(world.rank()),
        size_(world.size()),
        in_(size_ * longest_block),
        out_(in_.size()) {}

  void make(long calls) {
    for (long made = 0; made < calls; ++made) {
      if (made % calls_per_group == 0) group_ = world_.duplicate();
      call(dice_.one_in(4) ? *group_ : world_);
    }
  }

 private:
  void call(const Communicator& comm) {
    salt_ = static_cast<int>(dice_.below(1 << 20));
    count_ = 1 + dice_.below(longest_block);
    for (int to = 0; to < size_; ++to)
      std::iota(&in_[to * count_], in_.data() + (to + 1) * count_, value(rank_, to));
    const auto in = std::span(in_).first(size_ * count_);
    const auto out = std::span(out_).first(in.size());
    const auto own = in.first(count_);
    const auto result = out.first(count_);
    const int root = static_cast<int>(dice_.below(size_));
    const int last = size_ - 1;
    switch (dice_.below(10)) {
      case 0: comm.all_reduce(own, result, Op::max); return check(0, value(last, 0));
      case 1: comm.async().all_reduce(own, result, Op::min).wait(); return check(0, value(0, 0));
      case 2: comm.reduce_scatter(in, result, Op::max); return check(0, value(last, rank_));
      case 3: comm.broadcast(own, result, root); return check(0, value(root, 0));
      case 4: comm.all_gather(own, out); return check(root, value(root, 0));
      case 5: comm.all_to_all(in, out); return check(root, value(root, rank_));
      case 6: comm.scatter(in, result, root); return check(0, value(root, rank_));
      case 7: comm.gather(own, out, root); return rank_ == root ? check(0, value(0, 0)) : void();
      case 8: return comm.barrier();
      default:
        comm.send_receive(own, (rank_ + 1) % size_, result, (rank_ + last) % size_, salt_, salt_);
        return check(0, value((rank_ + last) % size_, 0));
    }
  }

  [[nodiscard]] int value(int from, int to) const { return salt_ + 100 * from + 10 * to; }
  void check(int block, int first) const {
    for (std::size_t i = 0; i < count_; ++i)
      EXPECT(out_[block * count_ + i] == first + static_cast<int>(i));
  }

  const Communicator& world_;
  std::optional<Communicator> group_;
  int rank_;
  int size_;
  Dice dice_{1};
  int salt_ = 0;
  std::size_t count_ = 0;
  std::vector<int> in_;
  std::vector<int> out_;
};

// Of all the ranks, which are threads, while they stand still.
std::pair<std::size_t, int> measure(const Communicator& world) {
  world.barrier();
  std::pair<std::size_t, int> usage;
  // Measuring opens files, so only one rank does it.
  if (world.rank() == 0) usage = {resident_bytes().value_or(0) >> 10, open_descriptors()};
  world.barrier();
  return usage;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw std::invalid_argument("usage: soak CALLS [RANKS]");
  // Pages of fixed buffers, which are touched only when a rank falls behind.
  constexpr std::size_t slack_kib = 1 << 10;
  const long most_calls = std::stol(argv[1]) / (sanitized ? 10 : 1);
  on_each_link(argc > 2 ? std::stoi(argv[2]) : 2, [&](Communicator& world) {
    const long calls =
        world.transport(1 - world.rank() % 2) == "shm" ? most_calls : most_calls / 10;
    Caller caller(world);
    caller.make(calls / 10);
    const auto [early_kib, early_descriptors] = measure(world);
    caller.make(calls - calls / 10);
    const auto [kib, descriptors] = measure(world);
    if (world.rank() != 0) return;
    fmt::print("{} calls by {}: {} KiB after a tenth, {} at the end; {} descriptors, then {}\n",
               calls, world.transport(1), early_kib, kib, early_descriptors, descriptors);
    EXPECT(descriptors <= early_descriptors);
    EXPECT(sanitized || kib <= early_kib + slack_kib);  // a sanitizer holds freed memory back
  });
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 1;
}
