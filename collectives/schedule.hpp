// A schedule is one rank's part in one collective call, as data.
//
// A *step* takes the same number of bytes from each of its sources, folds them in the order given
// if there are several, writes the result, and sends it to its targets. The executor cuts every
// step into *pieces* and runs all steps at once, each as far as it can:
//
//  - A piece is written when all its sources are there and its dependencies allow it. Writing never
//    waits for room on a link.
//  - A piece is sent when it is written, and its *turn* on that link has come. Both ends derive the
//    same turns, so messages need not say which step they belong to.
//
// A step of no bytes has one empty piece, which is still sent.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace boltccl::collectives {

enum class Buffer : std::uint8_t { none, input, output, scratch };

// Local memory. Scratch is divided into *lanes*, each a ring of Schedule::lane_pieces pieces.
struct Place {
  Buffer buffer = Buffer::none;
  std::size_t offset = 0;  // in bytes; for scratch, the number of the lane
};

// A step's traffic with one peer. Both ends give it the same stage and flow.
struct Transfer {
  int peer = -1;
  int stage = 0;  // more than that of any transfer whose data it waits for
  int flow = 0;   // orders the transfers of one stage on one link
};

// A peer's transfer, or else local memory. No two sources of a step name the same peer.
struct Source {
  Transfer transfer;
  Place place;

  [[nodiscard]] bool remote() const { return transfer.peer >= 0; }
};

// Piece p of the dependent step waits until `step` has written and sent its piece p - lead.
struct Dependency {
  std::uint32_t step = 0;
  std::uint32_t lead = 0;
};

// A run of entries in one of the schedule's lists.
struct Slice {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};

struct Step {
  std::size_t bytes = 0;
  Slice sources;
  Slice targets;
  Slice dependencies;
  Place result;          // none only where one local source is sent straight from its place
  bool partial = false;  // a fold that does not yet hold every rank, so an average must not divide
};

// When a piece crosses its link: earlier turns go first.
struct Turn {
  std::size_t round = 0;
  int stage = 0;
  int flow = 0;

  auto operator<=>(const Turn&) const = default;
};

// Flat lists, so that planning into a used schedule allocates nothing.
struct Schedule {
  std::vector<Step> steps;
  std::vector<Source> sources;
  std::vector<Transfer> targets;
  std::vector<Dependency> dependencies;
  std::size_t piece_bytes = 0;  // whole values; the same on every rank
  std::size_t lag = 1;          // rounds by which each stage trails the one before; likewise
  std::size_t lanes = 0;
  std::size_t lane_pieces = 0;

  [[nodiscard]] std::span<const Source> sources_of(const Step& step) const {
    return {sources.data() + step.sources.first, step.sources.count};
  }
  [[nodiscard]] std::span<const Transfer> targets_of(const Step& step) const {
    return {targets.data() + step.targets.first, step.targets.count};
  }
  [[nodiscard]] std::span<const Dependency> dependencies_of(const Step& step) const {
    return {dependencies.data() + step.dependencies.first, step.dependencies.count};
  }
  [[nodiscard]] Turn turn(const Transfer& transfer, std::size_t piece) const {
    return {piece + static_cast<std::size_t>(transfer.stage) * lag, transfer.stage, transfer.flow};
  }
};

}  // namespace boltccl::collectives
