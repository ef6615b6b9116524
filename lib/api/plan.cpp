#include <boltccl/plan.h>

#include <fmt/format.h>

#include <set>

#include "api/guard.hpp"
#include "bootstrap/forecast.hpp"
#include "collectives/planner.hpp"

struct boltccl_plan {  // NOLINT(readability-identifier-naming): the C ABI's name
  boltccl_plan(boltccl::engine::Group forecast, bool in_rank_order)
      : group(std::move(forecast)),
        topology(group.topology()),
        planner(topology, group.algorithms),
        rank_order(in_rank_order) {}

  const char* keep(std::string text) { return texts.insert(std::move(text)).first->c_str(); }

  boltccl::engine::Group group;
  boltccl::collectives::Topology topology;
  boltccl::collectives::Planner planner;
  bool rank_order;
  std::set<std::string> texts;
};

namespace boltccl::api {
namespace {

collectives::Collective collective_named(const char* name) {
  const auto& names = collectives::collective_names;
  const std::string_view wanted = &given(name, "collective");
  const auto index = std::ranges::find(names, wanted) - names.begin();
  if (index == std::ssize(names)) {
    fail(BOLTCCL_INVALID_ARGUMENT, "there is no collective '{}'; use {}", wanted,
         fmt::join(names, ", "));
  }
  return static_cast<collectives::Collective>(index);
}

}  // namespace
}  // namespace boltccl::api

using namespace boltccl;
using api::given;
using api::guard;

boltccl_result_t boltccl_plan_create(boltccl_plan_t* plan, int size, int simulated,
                                     const boltccl_config_t* config) {
  return guard(__func__, [&] {
    given(plan, "plan") = nullptr;
    const settings::Settings settings = settings::load_settings(config);
    if (size == 0 && settings.cabling) size = settings.cabling->size();
    api::check_size(size);
    *plan =
        new boltccl_plan(bootstrap::forecast(settings, size, simulated != 0), settings.rank_order);
  });
}

void boltccl_plan_destroy(boltccl_plan_t plan) { delete plan; }

boltccl_result_t boltccl_plan_size(boltccl_plan_t plan, int* size) {
  return guard(__func__, [&] { given(size, "size") = given(plan, "plan").group.size(); });
}

boltccl_result_t boltccl_plan_describe(boltccl_plan_t plan, const char** text) {
  return guard(__func__, [&] {
    boltccl_plan& self = given(plan, "plan");
    given(text, "text") = self.keep(self.group.describe() + self.planner.describe(self.rank_order));
  });
}

boltccl_result_t boltccl_plan_link(boltccl_plan_t plan, int rank, int peer,
                                   boltccl_plan_link_t* link) {
  return guard(__func__, [&] {
    const engine::Group& group = given(plan, "plan").group;
    api::check_rank(rank, group.size(), "rank");
    api::check_rank(peer, group.size(), "peer");
    const engine::Group::Pair& pair = group.pair(rank, peer);
    given(link, "link") = {.transport = pair.transport.empty() ? "none" : pair.transport.c_str(),
                           .fallback = pair.fallback ? 1 : 0,
                           .used = plan->topology.link(rank, peer) ? 1 : 0,
                           .latency = pair.traits.latency,
                           .rate = pair.traits.rate};
  });
}

boltccl_result_t boltccl_plan_call(boltccl_plan_t plan, const char* collective, size_t bytes,
                                   int root, boltccl_plan_call_t* call) {
  return guard(__func__, [&] {
    constexpr std::size_t most_bytes = std::size_t{1} << 48;
    boltccl_plan& self = given(plan, "plan");
    api::check_rank(root, self.group.size(), "root");
    if (bytes > most_bytes) {
      fail(BOLTCCL_INVALID_ARGUMENT, "a size of {} bytes is over the limit of {}", bytes,
           most_bytes);
    }
    const collectives::Call shape{.collective = api::collective_named(collective),
                                  .bytes = bytes,
                                  .root = root,
                                  .rank_order = self.rank_order};
    collectives::Planner::Choice choice = self.planner.choice(shape);
    given(call, "call") = {.algorithm = self.keep(std::move(choice.label)),
                           .last_bytes = choice.last_bytes,
                           .seconds = self.planner.predict(shape)};
  });
}
