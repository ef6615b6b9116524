// The executor's rules as a graph: an event for each piece that is written or sent, and an edge
// wherever one must wait for another. Any order that respects the edges can happen in a real run.
#pragma once

#include <cstddef>
#include <span>
#include <stdexcept>
#include <vector>

#include "collectives/schedule.hpp"
#include "collectives/topology.hpp"

namespace boltccl::collectives::testing {

// What is wrong with a set of schedules.
struct Flaw : std::runtime_error {
  using std::runtime_error::runtime_error;
};

using EventId = std::size_t;

struct Event {
  int rank = 0;
  const Step* step = nullptr;
  std::size_t piece = 0;
  std::size_t bytes = 0;
  int target = -1;                // of a send; a write has none
  std::vector<EventId> after;     // holds even if windows have no limit
  std::vector<EventId> received;  // the sends that a write consumes
  std::vector<EventId> credit;    // the write that makes room in the window for a send

  [[nodiscard]] bool is_send() const { return target >= 0; }
};

enum class Window : bool { one_slot, from_traits };

// Throws Flaw if the schedules are malformed, or do not agree on their messages. The events refer
// to `schedules`.
std::vector<Event> list_events(const Topology& topology, std::span<const Schedule> schedules,
                               Window window);

// Tells which events become free as others happen.
class Frontier {
 public:
  explicit Frontier(std::span<const Event> events);

  [[nodiscard]] const std::vector<EventId>& initial() const { return initial_; }

  template <class OnFree>
  void complete(EventId id, OnFree on_free) {
    for (const EventId next : followers_[id]) {
      if (--awaited_[next] == 0) on_free(next);
    }
  }

  // Throws Flaw if any event is still waiting.
  void require_finished() const;

 private:
  std::span<const Event> events_;
  std::vector<std::vector<EventId>> followers_;
  std::vector<std::size_t> awaited_;
  std::vector<EventId> initial_;
};

}  // namespace boltccl::collectives::testing
