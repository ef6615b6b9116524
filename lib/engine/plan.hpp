#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "collectives/planner.hpp"

namespace boltccl::engine {

// A schedule, with its transfers sorted by peer for the executor.
struct Plan {
  // A transfer and the step that it belongs to.
  struct Leg {
    std::uint32_t step = 0;
    collectives::Transfer transfer;
    std::uint32_t target = 0;  // for a send, its place in Schedule::targets
  };

  // All legs in one direction between this rank and one peer.
  struct Route {
    int peer = 0;
    collectives::Slice legs;
    std::uint64_t lengths = 0;  // the pair's part of an uneven call's digest
  };

  [[nodiscard]] std::span<const Leg> legs_of(const Route& route) const {
    return {legs.data() + route.legs.first, route.legs.count};
  }

  collectives::Schedule schedule;
  std::vector<Leg> legs;
  std::vector<Route> outgoing;  // those in use
  std::vector<Route> incoming;  // by peer
};

// The plans of recent calls. A new one takes over an old one's memory.
class PlanCache {
 public:
  PlanCache(collectives::Planner planner, int rank, int size)
      : planner_(std::move(planner)), rank_(rank), size_(size) {}

  // Valid until the next call.
  const Plan& plan_for(const collectives::Call& call);
  [[nodiscard]] collectives::Planner& planner() { return planner_; }

 private:
  static constexpr int index_bits = 6;
  using Key = std::array<std::uint64_t, 2>;

  struct Entry {
    std::optional<Key> key;
    Plan plan;
    std::uint64_t built = 0;
  };

  [[gnu::noinline]] void build(const collectives::Call& call, Plan& plan);

  collectives::Planner planner_;
  int rank_;
  int size_;
  std::array<Entry, std::size_t{1} << index_bits> entries_;
  std::uint64_t builds_ = 0;
  Plan uneven_;  // planned afresh each time, which is as quick as comparing the blocks
};

}  // namespace boltccl::engine
