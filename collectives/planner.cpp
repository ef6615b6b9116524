#include "collectives/planner.hpp"

#include <boltccl/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "collectives/cost.hpp"

namespace boltccl::collectives {
namespace {

// No rank knows all the lengths of such a call.
bool has_private_lengths(const Call& call) {
  return call.uneven && call.collective != Collective::all_gather &&
         call.collective != Collective::reduce_scatter;
}

void check_traits(const Topology& topology) {
  const auto is_time = [](double seconds) { return seconds >= 0 && std::isfinite(seconds); };
  for (int a = 0; a < topology.size(); ++a) {
    for (int b = a + 1; b < topology.size(); ++b) {
      const auto& link = topology.link(a, b);
      if (!link) continue;
      if (link->rate >= 1 && std::isfinite(link->rate) && is_time(link->latency) &&
          is_time(link->cpu_per_message) && is_time(link->cpu_per_byte) && link->frame_bytes > 0 &&
          link->piece_bytes > 0 && link->window_bytes >= 4) {
        continue;
      }
      throw Error(BOLTCCL_INVALID_SETTING,
                  fmt::format("the link between ranks {} and {} reports impossible traits; its "
                              "transport must give a positive rate, frame, piece and window, and "
                              "finite times that are not negative",
                              a, b));
    }
  }
}

void check_connected(const Topology& topology) {
  if (const std::vector<int> apart = topology.unreachable(); !apart.empty()) {
    throw Error(
        BOLTCCL_INVALID_SETTING,
        fmt::format("the topology is disconnected: no chain of links joins rank 0 to {} {}; "
                    "add a cable, or let another transport join them",
                    apart.size() == 1 ? "rank" : "ranks", fmt::join(apart, ", ")));
  }
}

std::size_t total_bytes(std::span<const Block> blocks) {
  std::size_t total = 0;
  for (const Block& block : blocks) total += block.bytes;
  return total;
}

std::string size_text(std::size_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (bytes >= 1 << 20) return fmt::format("{:.4g} MiB", size / (1 << 20));
  if (bytes >= 1 << 10) return fmt::format("{:.4g} KiB", size / (1 << 10));
  return fmt::format("{} B", bytes);
}

}  // namespace

Planner::Planner(Topology topology, std::string_view algorithms)
    : topology_(std::move(topology)),
      overrides_(parse_overrides(algorithms)),
      full_mesh_(topology_.is_full_mesh()),
      menus_(collective_names.size() * topology_.size()) {
  check_traits(topology_);
  check_connected(topology_);
}

bool Planner::needs_pair_bytes(const Call& call) const {
  return !full_mesh_ && has_private_lengths(call);
}

std::size_t Planner::menu_index(const Call& call) const {
  return static_cast<std::size_t>(call.collective) * topology_.size() +
         (has_root(call.collective) ? call.root : 0);
}

const std::vector<Candidate>& Planner::candidates(const Call& call) {
  if (candidates_menu_ != menu_index(call)) {
    candidates_ = list_candidates(topology_, call.collective, call.root);
    candidates_menu_ = menu_index(call);
  }
  return candidates_;
}

const std::vector<SizeRange>& Planner::ranges(const Call& call) {
  std::vector<SizeRange>& known = menus_[menu_index(call)].ranges[call.rank_order ? 1 : 0];
  if (known.empty()) {
    known = find_crossovers(topology_, candidates(call),
                            overrides_[static_cast<std::size_t>(call.collective)], call.rank_order);
  }
  return known;
}

std::size_t Planner::typical_bytes(const Call& call) const {
  if (call.collective == Collective::barrier) return 0;
  if (!call.uneven) return call.bytes;
  const auto ranks = static_cast<std::size_t>(topology_.size());
  if (!needs_pair_bytes(call)) {
    const std::size_t listed =
        std::max(total_bytes(call.input_blocks), total_bytes(call.output_blocks));
    return listed == 0 ? call.bytes : listed / ranks;
  }
  if (call.pair_bytes.size() != ranks * ranks) {
    throw Error(BOLTCCL_INVALID_ARGUMENT,
                fmt::format("an uneven {} on this topology needs the lengths of all {} pairs",
                            name_of(call.collective), ranks * ranks));
  }
  const std::size_t total =
      std::accumulate(call.pair_bytes.begin(), call.pair_bytes.end(), std::size_t{0});
  return total / (has_root(call.collective) ? ranks : ranks * ranks);
}

std::size_t Planner::choose(const Call& call) {
  if (full_mesh_ && has_private_lengths(call)) return 0;
  const std::size_t bytes = typical_bytes(call);
  auto range = ranges(call).rbegin();
  while (range->first_bytes > bytes) ++range;
  return range->candidate;
}

std::vector<Stencil> Planner::cut_stencils(const Call& call, int rank) {
  std::vector<Stencil> stencils;
  for (const Candidate& candidate : candidates(call)) {
    if (call.coded) {
      const Pattern pattern = candidate.pattern.coded();
      stencils.insert(stencils.end(), 2, {pattern, pace(topology_, pattern), rank, false});
      continue;
    }
    for (const bool in_place : {false, true}) {
      stencils.emplace_back(candidate.pattern, candidate.pacing, rank, in_place);
    }
  }
  return stencils;
}

void Planner::plan(const Call& call, int rank, Schedule& schedule) {
  const std::size_t choice = choose(call);
  auto& stencils = menus_[menu_index(call)].stencils[call.coded ? 1 : 0];
  if (stencils.empty()) stencils.resize(topology_.size());
  if (stencils[rank].empty()) stencils[rank] = cut_stencils(call, rank);
  stencils[rank][2 * choice + (call.in_place ? 1 : 0)].fill(call, schedule);
}

double Planner::predict(const Call& call) {
  const std::size_t choice = choose(call);
  const Candidate& candidate = candidates(call)[choice];
  return CostModel(topology_, candidate.pattern, candidate.pacing).seconds(typical_bytes(call));
}

Planner::Choice Planner::choice(const Call& call) {
  const std::vector<SizeRange>& all = ranges(call);
  const auto next = std::ranges::upper_bound(all, call.bytes, {}, &SizeRange::first_bytes);
  const bool last = next == all.end() || call.collective == Collective::barrier;
  return {candidates(call)[choose(call)].label, last ? SIZE_MAX : next->first_bytes - 1};
}

std::string Planner::describe(bool rank_order) {
  constexpr std::size_t largest_shown = std::size_t{256} << 20;
  constexpr std::string_view row = "{:<15} {:>10} {:>10} {:>10} {:>10}  {}\n";
  std::string text = fmt::format(row, "collective", "from", "to", "us", "us", "algorithm");
  for (std::size_t index = 0; index < collective_names.size(); ++index) {
    Call call{.collective = static_cast<Collective>(index), .rank_order = rank_order};
    const auto microseconds = [&](std::size_t bytes) {
      call.bytes = bytes;
      return fmt::format("{:.1f}", predict(call) * 1e6);
    };
    const std::vector<SizeRange>& all = ranges(call);
    const std::size_t count = call.collective == Collective::barrier ? 1 : all.size();
    for (std::size_t range = 0; range < count; ++range) {
      const std::size_t first = all[range].first_bytes;
      std::size_t last = range + 1 < count ? all[range + 1].first_bytes - 1 : largest_shown;
      if (call.collective == Collective::barrier) last = 0;
      const std::string& label = candidates(call)[all[range].candidate].label;
      text += fmt::format(row, range == 0 ? name_of(call.collective) : "", size_text(first),
                          size_text(last), microseconds(first), microseconds(last), label);
    }
  }
  return text +
         "Sizes are of one rank's block where a collective has blocks. The root is rank 0.\n"
         "The two times are predicted for the two ends of the range.\n";
}

}  // namespace boltccl::collectives
