#include "engine/plan.hpp"

#include "engine/digest.hpp"

namespace boltccl::engine {
namespace {

constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;

std::uint64_t lengths_of(const Plan& plan, const Plan::Route& route) {
  const auto legs = plan.legs_of(route);
  if (legs.size() == 1) return plan.schedule.steps[legs[0].step].bytes;
  std::uint64_t hash = 0;
  for (const Plan::Leg& leg : legs) {
    const auto place = static_cast<std::uint64_t>(leg.transfer.stage) << 32 |
                       static_cast<std::uint32_t>(leg.transfer.flow);
    const std::uint64_t weight = (place + 1) * golden_ratio;
    hash += plan.schedule.steps[leg.step].bytes * ((weight ^ weight >> 29) | 1);
  }
  return length_limit + hash % length_limit;
}

Plan::Route add_route(Plan& plan, int peer, bool outgoing, bool uneven) {
  const collectives::Schedule& schedule = plan.schedule;
  Plan::Route route{.peer = peer, .legs = {.first = static_cast<std::uint32_t>(plan.legs.size())}};
  for (std::uint32_t index = 0; index < schedule.steps.size(); ++index) {
    const collectives::Step& step = schedule.steps[index];
    const collectives::Slice ends = outgoing ? step.targets : step.sources;
    for (std::uint32_t end = ends.first; end < ends.first + ends.count; ++end) {
      const auto& transfer = outgoing ? schedule.targets[end] : schedule.sources[end].transfer;
      if (transfer.peer == peer) plan.legs.push_back({index, transfer, end});
    }
  }
  route.legs.count = static_cast<std::uint32_t>(plan.legs.size()) - route.legs.first;
  if (uneven) route.lengths = lengths_of(plan, route);
  return route;
}

}  // namespace

const Plan& PlanCache::plan_for(const collectives::Call& call) {
  if (call.uneven) {
    build(call, uneven_);
    return uneven_;
  }
  const Key key = {call.bytes, call.value_bytes << 24 | static_cast<std::uint64_t>(call.root) << 8 |
                                   static_cast<std::uint64_t>(call.collective) << 3 |
                                   (call.coded ? 4U : 0U) | (call.in_place ? 2U : 0U) |
                                   (call.rank_order ? 1U : 0U)};
  // Each key has two places, so that two calls that take turns never evict each other.
  const std::size_t place = (key[0] * golden_ratio + key[1]) * golden_ratio >> (64 - index_bits);
  if (entries_[place].key == key) return entries_[place].plan;
  if (entries_[place ^ 1].key == key) return entries_[place ^ 1].plan;
  const bool first_is_older = entries_[place].built <= entries_[place ^ 1].built;
  Entry& entry = entries_[first_is_older ? place : place ^ 1];
  entry.key.reset();
  build(call, entry.plan);
  entry.key = key;
  entry.built = ++builds_;
  return entry.plan;
}

void PlanCache::build(const collectives::Call& call, Plan& plan) {
  planner_.plan(call, rank_, plan.schedule);
  plan.legs.clear();
  plan.outgoing.clear();
  plan.incoming.clear();
  for (int peer = 0; peer < size_; ++peer) {
    plan.incoming.push_back(add_route(plan, peer, false, call.uneven));
    // Each rank starts with its successor, so that no rank is everyone's last.
    const Plan::Route route = add_route(plan, (rank_ + 1 + peer) % size_, true, call.uneven);
    if (route.legs.count > 0) plan.outgoing.push_back(route);
  }
}

}  // namespace boltccl::engine
