#include "checker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <vector>

#include "events.hpp"

namespace boltccl::collectives::testing {
namespace {

// A term below the number of ranks is that rank's input. Any other is a fold of earlier terms.
class Terms {
 public:
  explicit Terms(int ranks) {
    for (int rank = 0; rank < ranks; ++rank) leaves_.push_back({rank});
  }

  int fold(const std::vector<int>& operands) {
    const auto [entry, is_new] = known_.try_emplace(operands, leaves_.size());
    if (is_new) {
      std::vector<int> all;
      for (const int term : operands)
        all.insert(all.end(), leaves_[term].begin(), leaves_[term].end());
      std::ranges::sort(all);
      leaves_.push_back(all);
    }
    return entry->second;
  }

  [[nodiscard]] const std::vector<int>& leaves(int term) const { return leaves_[term]; }

 private:
  std::map<std::vector<int>, int> known_;
  std::vector<std::vector<int>> leaves_;
};

struct Value {
  int term = -1;           // none if it was never written
  std::size_t offset = 0;  // in the inputs that it comes from
};

struct Cell {
  Value value;
  bool writable = false;
  std::optional<EventId> writer;
  std::vector<EventId> readers;  // since it was written
};

// The input, the output and the scratch of one rank, in one row of values.
struct Memory {
  std::size_t input = 0;
  std::size_t output = 0;
  std::size_t scratch = 0;
  std::vector<Cell> cells;
};

class Checker {
 public:
  Checker(const Topology& topology, const Job& job, std::span<const Schedule> schedules)
      : job_(job),
        schedules_(schedules),
        width_(job.shape().value_bytes),
        events_(list_events(topology, schedules, Window::one_slot)),
        time_(events_.size()),
        visited_(events_.size()),
        payloads_(events_.size()),
        terms_(job.ranks()),
        all_ranks_(job.ranks()) {
    std::iota(all_ranks_.begin(), all_ranks_.end(), 0);
    for (const int rank : all_ranks_) memory_.push_back(lay_out(rank));
  }

  void check(Sums sums) {
    Frontier frontier(events_);
    std::vector<EventId> order = frontier.initial();
    for (std::size_t next = 0; next < order.size(); ++next) {
      time_[order[next]] = next;
      frontier.complete(order[next], [&](EventId id) { order.push_back(id); });
    }
    frontier.require_finished();
    for (const EventId id : order) execute(id);
    if (job_.shape().collective == Collective::barrier) check_barrier(order);
    for (const int to : all_ranks_) {
      for (const int from : all_ranks_) check_output(from, to, sums);
    }
  }

 private:
  [[nodiscard]] Memory lay_out(int rank) const {
    const auto end = [&](std::optional<Block> block) {
      return block ? (block->offset + block->bytes) / width_ : 0;
    };
    std::size_t longest = 0;
    for (const int peer : all_ranks_) {
      longest =
          std::max({longest, end(job_.in_input(rank, peer)), end(job_.in_output(peer, rank))});
    }
    Memory memory{0, longest, 2 * longest, {}};
    // In place, what a rank gives itself is already where it belongs.
    if (job_.in_place[rank] && job_.in_input(rank, rank)) {
      memory.input = job_.in_output(rank, rank)->offset / width_;
      memory.output = job_.in_input(rank, rank)->offset / width_;
    }
    const Schedule& schedule = schedules_[rank];
    const std::size_t scratch =
        schedule.lanes * schedule.lane_pieces * schedule.piece_bytes / width_;
    memory.cells.resize(memory.scratch + scratch);
    for (const int peer : all_ranks_) {
      const Block input = job_.in_input(rank, peer).value_or(Block{});
      for (std::size_t at = input.offset; at < input.offset + input.bytes; at += width_) {
        memory.cells[memory.input + at / width_].value = {rank, at};
      }
      const Block output = job_.in_output(peer, rank).value_or(Block{});
      for (std::size_t at = output.offset; at < output.offset + output.bytes; at += width_) {
        memory.cells[memory.output + at / width_].writable = true;
      }
    }
    return memory;
  }

  std::span<Cell> locate(const Event& event, Place place) {
    const Schedule& schedule = schedules_[event.rank];
    Memory& memory = memory_[event.rank];
    std::size_t base = place.buffer == Buffer::input ? memory.input : memory.output;
    std::size_t offset = place.offset + event.piece * schedule.piece_bytes;
    std::size_t limit = memory.scratch;
    if (place.buffer == Buffer::scratch) {
      if (place.offset >= schedule.lanes || schedule.lane_pieces == 0) flaw(event, "lacks a lane");
      base = memory.scratch;
      offset = (place.offset * schedule.lane_pieces + event.piece % schedule.lane_pieces) *
               schedule.piece_bytes;
      limit = memory.cells.size();
    }
    if (offset % width_ != 0 || event.bytes % width_ != 0) flaw(event, "splits a value");
    if (place.buffer == Buffer::none || base + (offset + event.bytes) / width_ > limit) {
      flaw(event, "is out of bounds");
    }
    return std::span(memory.cells).subspan(base + offset / width_, event.bytes / width_);
  }

  [[noreturn]] void flaw(const Event& event, const char* what) const {
    throw Flaw(fmt::format("rank {}, step {}, piece {} {}", event.rank,
                           event.step - schedules_[event.rank].steps.data(), event.piece, what));
  }

  // Searches back from `later` for a chain of waits that leads to `earlier`.
  void require_order(EventId earlier, EventId later) {
    ++search_;
    queue_ = {later};
    for (std::size_t next = 0; next < queue_.size(); ++next) {
      if (queue_[next] == earlier) return;
      for (const EventId id : events_[queue_[next]].after) {
        if (time_[id] < time_[earlier] || visited_[id] == search_) continue;
        visited_[id] = search_;
        queue_.push_back(id);
      }
    }
    flaw(events_[later], "races with another access");
  }

  std::vector<Value> read(EventId id, Place place) {
    std::vector<Value> values;
    for (Cell& cell : locate(events_[id], place)) {
      if (cell.writer) require_order(*cell.writer, id);
      if (cell.value.term < 0) flaw(events_[id], "reads what was never written");
      cell.readers.push_back(id);
      values.push_back(cell.value);
    }
    return values;
  }

  void write(EventId id, Place place, const std::vector<Value>& values) {
    auto value = values.begin();
    for (Cell& cell : locate(events_[id], place)) {
      if (place.buffer == Buffer::input || (place.buffer == Buffer::output && !cell.writable)) {
        flaw(events_[id], "writes outside the output");
      }
      if (cell.writer) require_order(*cell.writer, id);
      for (const EventId reader : cell.readers) require_order(reader, id);
      cell.value = *value++;
      cell.writer = id;
      cell.readers.clear();
    }
  }

  std::vector<Value> fold(const Event& event, const std::vector<std::vector<Value>>& operands) {
    std::vector<Value> result = operands.front();
    if (operands.size() == 1) return result;
    std::vector<int> terms;
    for (std::size_t at = 0; at < result.size(); ++at) {
      terms.clear();
      for (const std::vector<Value>& operand : operands) {
        if (operand[at].offset != result[at].offset) flaw(event, "folds unrelated values");
        terms.push_back(operand[at].term);
      }
      result[at].term = terms_.fold(terms);
      const bool partial = terms_.leaves(result[at].term).size() < all_ranks_.size();
      if (event.step->partial != partial) flaw(event, "would divide an average wrongly");
    }
    return result;
  }

  void execute(EventId id) {
    const Event& event = events_[id];
    const auto sources = schedules_[event.rank].sources_of(*event.step);
    const Place result = event.step->result;
    if (event.is_send()) {
      payloads_[id] = read(id, result.buffer == Buffer::none ? sources.front().place : result);
      return;
    }
    if (result.buffer == Buffer::none) return;
    std::vector<std::vector<Value>> operands;
    for (const Source& source : sources) {
      const auto send = std::ranges::find(event.received, source.transfer.peer,
                                          [&](EventId other) { return events_[other].rank; });
      operands.push_back(source.remote() ? payloads_[*send] : read(id, source.place));
    }
    write(id, result, fold(event, operands));
  }

  void check_output(int from, int to, Sums sums) {
    const std::optional<Block> output = job_.in_output(from, to);
    if (!output) return;
    const bool folded = job_.reduces() && job_.ranks() > 1;
    const int expected = folded ? terms_.fold(all_ranks_) : from;
    const auto value_on = [&](int rank, std::size_t at) {
      return memory_[rank].cells[memory_[rank].output + (output->offset + at) / width_].value;
    };
    for (std::size_t at = 0; at < output->bytes; at += width_) {
      const auto wrong = [&](const char* what) {
        throw Flaw(fmt::format("byte {} of rank {}'s output {}", output->offset + at, to, what));
      };
      const Value value = value_on(to, at);
      if (value.term < 0 || value.offset != job_.in_input(from, to)->offset + at ||
          terms_.leaves(value.term) != terms_.leaves(expected)) {
        wrong("does not hold each contribution once");
      }
      if (sums == Sums::rank_order && value.term != expected) wrong("is not in rank order");
      if (job_.shape().collective == Collective::all_reduce && value.term != value_on(0, at).term) {
        wrong("is folded unlike rank 0's");
      }
    }
  }

  void check_barrier(const std::vector<EventId>& order) const {
    for (const int origin : all_ranks_) {
      std::vector<bool> follows(events_.size(), false);
      std::vector<bool> heard(all_ranks_.size(), false);
      heard[origin] = true;
      for (const EventId id : order) {
        const Event& event = events_[id];
        follows[id] = event.rank == origin ||
                      std::ranges::any_of(event.after, [&](EventId e) { return bool{follows[e]}; });
        if (follows[id]) heard[event.rank] = true;
      }
      if (std::ranges::count(heard, false) > 0) {
        throw Flaw(fmt::format("a rank leaves the barrier without waiting for rank {}", origin));
      }
    }
  }

  const Job& job_;
  std::span<const Schedule> schedules_;
  std::size_t width_;
  std::vector<Event> events_;
  std::vector<std::size_t> time_;     // each event's place in one possible order
  std::vector<std::size_t> visited_;  // the last search that reached it
  std::size_t search_ = 0;
  std::vector<EventId> queue_;
  std::vector<std::vector<Value>> payloads_;  // by send
  Terms terms_;
  std::vector<int> all_ranks_;
  std::vector<Memory> memory_;
};

}  // namespace

std::string find_flaw(const Topology& topology, const Job& job, std::span<const Schedule> schedules,
                      Sums sums) {
  try {
    Checker(topology, job, schedules).check(sums);
  } catch (const Flaw& flaw) {
    return flaw.what();
  }
  return "";
}

}  // namespace boltccl::collectives::testing
