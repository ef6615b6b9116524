#include "collectives/stencil.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <tuple>
#include <utility>

#include "collectives/slicing.hpp"

namespace boltccl::collectives {
namespace {

// The nodes that are steps on `rank`: inputs to send, so that they leave at once, and copies, which
// fill the wait; then the rest, in turn.
std::vector<NodeId> list_steps(const Pattern& pattern, int rank, bool in_place) {
  std::vector<NodeId> steps;
  for (NodeId id = 0; id < pattern.nodes().size(); ++id) {
    const Node& node = pattern[id];
    if (node.rank != rank) continue;
    if (node.sources.empty() && !pattern.is_sent(node)) continue;
    if (in_place && pattern.is_own_copy(node)) continue;
    steps.push_back(id);
  }
  std::ranges::sort(steps, {}, [&](NodeId id) {
    const Node& node = pattern[id];
    if (node.sources.empty()) return std::tuple(-2, 0, id);
    const bool copies_input = pattern.is_own_copy(node) && pattern[node.sources[0]].sources.empty();
    return copies_input ? std::tuple(-1, 0, id) : std::tuple(node.stage, node.flow, id);
  });
  return steps;
}

// Turns nodes into steps.
class Writer {
 public:
  Writer(const Pattern& pattern, const std::vector<NodeId>& steps, bool in_place, Schedule& out)
      : pattern_(pattern), in_place_(in_place), out_(out) {
    for (const NodeId id : steps) {
      step_of_.emplace(id, static_cast<std::uint32_t>(step_of_.size()));
      if (pattern[id].buffer == Buffer::scratch) lane_of_[id] = out.lanes++;
    }
  }

  void write(NodeId id) {
    const Node& node = pattern_[id];
    Step step;
    step.sources = append(out_.sources, [&] { add_sources(id); });
    step.targets = append(out_.targets, [&] { add_targets(node); });
    step.dependencies = append(out_.dependencies, [&] { add_dependencies(id); });
    if (!node.sources.empty()) step.result = place_of(id);
    step.partial = pattern_.is_partial(node);
    out_.steps.push_back(step);
  }

 private:
  template <class List, class Add>
  static Slice append(const List& list, Add add) {
    const auto first = static_cast<std::uint32_t>(list.size());
    add();
    return {first, static_cast<std::uint32_t>(list.size()) - first};
  }

  [[nodiscard]] Place place_of(NodeId id) const {
    const Buffer buffer = pattern_[id].buffer;
    return {buffer, buffer == Buffer::scratch ? lane_of_.at(id) : 0};
  }

  void add_sources(NodeId id) {
    const Node& node = pattern_[id];
    if (node.sources.empty()) out_.sources.push_back({{}, place_of(id)});
    for (const NodeId source : node.sources) {
      const int holder = pattern_[source].rank;
      out_.sources.push_back(holder == node.rank ? Source{{}, place_of(source)}
                                                 : Source{{holder, node.stage, node.flow}, {}});
    }
  }

  // Each rank begins with the next one up, so that no rank is everybody's last.
  void add_targets(const Node& node) {
    const auto first = static_cast<std::ptrdiff_t>(out_.targets.size());
    for (const NodeId id : node.readers) {
      const Node& reader = pattern_[id];
      if (reader.rank != node.rank)
        out_.targets.push_back({reader.rank, reader.stage, reader.flow});
    }
    std::sort(out_.targets.begin() + first, out_.targets.end(), [&](Transfer a, Transfer b) {
      return std::pair(a.peer < node.rank, a.peer) < std::pair(b.peer < node.rank, b.peer);
    });
  }

  void add_dependencies(NodeId id) {
    const Node& node = pattern_[id];
    for (const NodeId source : node.sources) {
      if (lane_of_.contains(source)) wait_for(source, 0);
    }
    if (in_place_ && node.overwrites && step_of_.contains(*node.overwrites)) {
      wait_for(*node.overwrites, 0);
    }
    if (node.buffer != Buffer::scratch) return;
    // A reader on this rank has waited for the sends already.
    const auto reader = std::ranges::find_if(
        node.readers, [&](NodeId other) { return pattern_[other].rank == node.rank; });
    wait_for(reader == node.readers.end() ? id : *reader, out_.lane_pieces);
  }

  void wait_for(NodeId id, std::size_t lead) {
    out_.dependencies.push_back({step_of_.at(id), static_cast<std::uint32_t>(lead)});
  }

  const Pattern& pattern_;
  bool in_place_;
  Schedule& out_;
  std::map<NodeId, std::uint32_t> step_of_;
  std::map<NodeId, std::size_t> lane_of_;
};

std::size_t block_offset(const Call& call, std::span<const Block> blocks, int block) {
  if (block < 0) return 0;
  if (!call.uneven) return call.bytes * block;
  return blocks.empty() ? 0 : blocks[block].offset;
}

}  // namespace

Stencil::Stencil(const Pattern& pattern, const Pacing& pacing, int rank, bool in_place)
    : ranks_(pattern.ranks()), slices_(pattern.slices()), rank_(rank), pacing_(pacing) {
  blank_.lag = pacing.lag;
  blank_.lane_pieces = pacing.lane_pieces;
  const std::vector<NodeId> steps = list_steps(pattern, rank, in_place);
  Writer writer(pattern, steps, in_place, blank_);
  for (const NodeId id : steps) {
    writer.write(id);
    parts_.push_back(pattern[id].part);
  }
}

std::size_t Stencil::block_bytes(const Call& call, Part part) const {
  if (call.collective == Collective::all_gather) return call.output_blocks[part.from].bytes;
  if (call.collective == Collective::reduce_scatter) return call.input_blocks[part.to].bytes;
  const int from = part.from < 0 ? call.root : part.from;
  const int to = part.to < 0 ? call.root : part.to;
  if (from == rank_ && part.to >= 0) return call.input_blocks[to].bytes;
  if (to == rank_ && part.from >= 0) return call.output_blocks[from].bytes;
  if (from == rank_ || to == rank_) return call.bytes;
  return call.pair_bytes[static_cast<std::size_t>(from) * ranks_ + to];
}

void Stencil::fill(const Call& call, Schedule& schedule) const {
  schedule = blank_;
  schedule.piece_bytes = pacing_.piece_of_values(call.value_bytes);
  Slicing slicing(call.collective == Collective::barrier ? 0 : call.bytes, slices_,
                  call.value_bytes);
  for (std::size_t index = 0; index < parts_.size(); ++index) {
    const Part part = parts_[index];
    if (call.uneven) slicing = Slicing(block_bytes(call, part), slices_, call.value_bytes);
    const Block slice = slicing[part.slice];
    const auto locate = [&](Place& place) {
      if (place.buffer == Buffer::input) {
        place.offset = block_offset(call, call.input_blocks, part.to) + slice.offset;
      } else if (place.buffer == Buffer::output) {
        place.offset = block_offset(call, call.output_blocks, part.from) + slice.offset;
      }
    };
    Step& step = schedule.steps[index];
    step.bytes = slice.bytes;
    locate(step.result);
    for (std::uint32_t source = 0; source < step.sources.count; ++source) {
      locate(schedule.sources[step.sources.first + source].place);
    }
  }
}

}  // namespace boltccl::collectives
