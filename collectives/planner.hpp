#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collectives/call.hpp"
#include "collectives/candidates.hpp"
#include "collectives/crossovers.hpp"
#include "collectives/overrides.hpp"
#include "collectives/schedule.hpp"
#include "collectives/stencil.hpp"
#include "collectives/topology.hpp"

namespace boltccl::collectives {

// Picks the quickest algorithm for each call on one topology. Every rank picks the same.
class Planner {
 public:
  // `algorithms` overrides the cost model, in the form of BOLTCCL_ALGORITHM; empty leaves it be.
  // Throws Error(BOLTCCL_INVALID_SETTING) for a bad override, impossible link traits or a
  // disconnected topology.
  Planner(Topology topology, std::string_view algorithms);

  // Overwrites `schedule` with the part of `rank`. Only the first call of each collective and root
  // does real work.
  void plan(const Call& call, int rank, Schedule& schedule);

  // Whether `call` must carry Call::pair_bytes, because ranks forward blocks whose lengths they
  // would not know otherwise. All ranks get the same answer.
  [[nodiscard]] bool needs_pair_bytes(const Call& call) const;

  // Seconds from a common start to the last rank's finish. Uneven blocks count as their mean.
  [[nodiscard]] double predict(const Call& call);

  struct Choice {
    std::string label;
    std::size_t last_bytes;  // the largest size that is served alike, or SIZE_MAX
  };
  // For a call of even blocks.
  [[nodiscard]] Choice choice(const Call& call);

  // A table of each collective's algorithm and predicted time, by size.
  [[nodiscard]] std::string describe(bool rank_order = false);

 private:
  // What is remembered of one collective and root.
  struct Menu {
    std::array<std::vector<SizeRange>, 2> ranges;  // by Call::rank_order
    // By Call::coded, then by rank, then by candidate and Call::in_place.
    std::array<std::vector<std::vector<Stencil>>, 2> stencils;
  };

  [[nodiscard]] std::size_t menu_index(const Call& call) const;
  const std::vector<Candidate>& candidates(const Call& call);
  const std::vector<SizeRange>& ranges(const Call& call);
  [[nodiscard]] std::size_t typical_bytes(const Call& call) const;
  std::size_t choose(const Call& call);
  std::vector<Stencil> cut_stencils(const Call& call, int rank);

  Topology topology_;
  Overrides overrides_;
  bool full_mesh_;
  std::vector<Menu> menus_;
  // Candidates hold every rank's steps, so only those of the latest menu are kept.
  std::vector<Candidate> candidates_;
  std::optional<std::size_t> candidates_menu_;
};

}  // namespace boltccl::collectives
