#include "simulation.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "events.hpp"

namespace boltccl::collectives::testing {

double simulate(const Topology& topology, std::span<const Schedule> schedules) {
  const std::vector<Event> events = list_events(topology, schedules, Window::from_traits);
  std::vector<double> done(events.size(), 0);
  std::vector<double> arrival(events.size(), 0);
  std::vector<double> cpu_free(topology.size(), 0);
  std::vector<double> wire_free(topology.wires(), 0);

  const auto link_of = [&](const Event& send) { return *topology.link(send.rank, send.target); };
  const auto cpu_seconds = [&](const Event& send) {
    return link_of(send).cpu_per_message +
           static_cast<double>(send.bytes) * link_of(send).cpu_per_byte;
  };

  using Entry = std::pair<double, EventId>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> ready;
  const auto enqueue = [&](EventId id) {
    const Event& event = events[id];
    double time = 0;
    for (const EventId other : event.after) time = std::max(time, done[other]);
    for (const EventId send : event.received) time = std::max(time, arrival[send]);
    for (const EventId write : event.credit) {
      time = std::max(time, done[write] + link_of(event).latency);
    }
    ready.emplace(time, id);
  };

  Frontier frontier(events);
  for (const EventId id : frontier.initial()) enqueue(id);
  while (!ready.empty()) {
    const auto [time, id] = ready.top();
    ready.pop();
    const Event& event = events[id];
    double& clock = cpu_free[event.rank];
    clock = std::max(clock, time);
    for (const EventId send : event.received) clock += cpu_seconds(events[send]);
    if (event.is_send()) {
      const LinkTraits link = link_of(event);
      const std::size_t frames =
          std::max<std::size_t>((event.bytes + link.frame_bytes - 1) / link.frame_bytes, 1);
      clock += cpu_seconds(event);
      double& wire = wire_free[topology.wire(event.rank, event.target)];
      wire = std::max(wire, clock) + static_cast<double>(frames * link.frame_bytes) / link.rate;
      arrival[id] = wire + link.latency;
    }
    done[id] = clock;
    frontier.complete(id, enqueue);
  }
  frontier.require_finished();
  return std::ranges::max(cpu_free);
}

std::size_t bytes_sent(const Schedule& schedule, int peer) {
  std::size_t bytes = 0;
  for (const Step& step : schedule.steps) {
    for (const Transfer& target : schedule.targets_of(step)) {
      if (target.peer == peer) bytes += step.bytes;
    }
  }
  return bytes;
}

}  // namespace boltccl::collectives::testing
