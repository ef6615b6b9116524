#include "support/random_program.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <list>
#include <thread>

#include "support/expect.hpp"

namespace boltccl::testing {
namespace {

constexpr std::size_t most_pending = 5;

class Program {
 public:
  Program(const Communicator& world, std::uint64_t seed, const CallLimits& limits)
      : world_(world), limits_(limits), shared_(seed), own_(shared_.seed() + world.rank()) {}
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  // After a failure, calls may be pending on ranks that will never make them.
  ~Program() {
    for (const Pending& pending : pending_) boltccl_comm_abort(pending.comm);
  }

  void step() {
    if (own_.one_in(16)) std::this_thread::sleep_for(std::chrono::microseconds(own_.below(2000)));
    if (shared_.one_in(32)) regroup(groups_.at(shared_.below(groups_.size())));
    const std::uint64_t seed = shared_.seed();
    const Group& group = groups_.at(shared_.below(groups_.size()));
    if (shared_.one_in(2) || !group.made) {
      call(world_, seed);
    } else if (group.comm) {
      call(*group.comm, seed + group.color);
    }
    while (pending_.size() > most_pending || (!pending_.empty() && own_.one_in(3))) complete_one();
  }

  void complete_all() {
    while (!pending_.empty()) complete_one();
  }

 private:
  struct Group {
    bool made = false;
    int color = 0;
    std::optional<Communicator> comm;
  };

  struct Pending {
    boltccl_comm_t comm;
    RandomCall call;
    Request request = {};
  };

  void call(const Communicator& comm, std::uint64_t seed) {
    pending_.push_back({comm.handle(), RandomCall(seed, comm.rank(), comm.size(), limits_)});
    const bool blocking = own_.one_in(2);
    boltccl_request_t request = nullptr;
    pending_.back().call.start(comm.handle(), blocking ? nullptr : &request);
    pending_.back().request = Request(request);
    if (blocking) complete(std::prev(pending_.end()));
  }

  void complete_one() {
    complete(std::next(pending_.begin(), static_cast<int>(own_.below(pending_.size()))));
  }

  void complete(std::list<Pending>::iterator pending) {
    if (own_.one_in(4)) {
      while (!pending->request.test()) std::this_thread::yield();
    }
    pending->request.wait();
    pending->call.finish(pending->comm);
    pending_.erase(pending);
  }

  void regroup(Group& group) {
    complete_all();
    group = {};
    group.made = true;
    if (shared_.one_in(3)) {
      group.comm = world_.duplicate();
      return;
    }
    std::vector<std::pair<int, int>> wishes(world_.size());
    for (auto& [color, key] : wishes) {
      color = shared_.one_in(8) ? int{BOLTCCL_NO_COLOR} : static_cast<int>(shared_.below(2));
      key = static_cast<int>(shared_.below(4)) - 2;
    }
    group.color = wishes[world_.rank()].first;
    try {
      group.comm = world_.split(group.color, wishes[world_.rank()].second);
    } catch (const Error& error) {
      if (limits_.point_to_point || !contains(error.what(), "disconnected")) throw;
      return;
    }
    check_place(group, wishes);
  }

  void check_place(const Group& group, const std::vector<std::pair<int, int>>& wishes) const {
    EXPECT(group.comm.has_value() == (group.color != BOLTCCL_NO_COLOR));
    if (!group.comm) return;
    const std::pair own(wishes[world_.rank()].second, world_.rank());
    int size = 0;
    int rank = 0;
    for (int other = 0; other < world_.size(); ++other) {
      if (wishes[other].first != group.color) continue;
      ++size;
      if (std::pair(wishes[other].second, other) < own) ++rank;
    }
    EXPECT(group.comm->size() == size && group.comm->rank() == rank);
  }

  const Communicator& world_;
  CallLimits limits_;
  Dice shared_;  // gives the same numbers on all ranks
  Dice own_;
  std::array<Group, 2> groups_;
  std::list<Pending> pending_;
};

}  // namespace

CallLimits limits_for(const Communicator& world) {
  const std::string_view links = world.describe();
  const char* const rank_order = std::getenv("BOLTCCL_RANK_ORDER");
  const bool linked = !contains(links, "no link");
  const bool irregular =
      !linked || contains(links, "want of a cable") || contains(links, "partial sums");
  return {.exact_floats = irregular && (rank_order == nullptr || *rank_order != '1'),
          .point_to_point = linked};
}

void run_random_program(const Communicator& world, std::uint64_t seed, int calls,
                        const CallLimits& limits) {
  Program program(world, seed, limits);
  int made = 0;
  try {
    for (; made < calls; ++made) program.step();
    program.complete_all();
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("seed {}, step {}: {}", seed, made, error.what()));
  }
}

}  // namespace boltccl::testing
