#pragma once

#include <vector>

#include "collectives/call.hpp"
#include "collectives/pacing.hpp"
#include "collectives/pattern.hpp"
#include "collectives/schedule.hpp"

namespace boltccl::collectives {

// One rank's steps of a pattern: a schedule that lacks only lengths and offsets.
class Stencil {
 public:
  Stencil(const Pattern& pattern, const Pacing& pacing, int rank, bool in_place);

  void fill(const Call& call, Schedule& schedule) const;

 private:
  [[nodiscard]] std::size_t block_bytes(const Call& call, Part part) const;

  int ranks_;
  int slices_;
  int rank_;
  Pacing pacing_;
  Schedule blank_;
  std::vector<Part> parts_;  // by step
};

}  // namespace boltccl::collectives
