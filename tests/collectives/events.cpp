#include "events.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace boltccl::collectives::testing {
namespace {

// The ends of the messages on one link in one direction.
struct Traffic {
  std::vector<std::pair<Turn, EventId>> sends;
  std::vector<std::pair<Turn, EventId>> receipts;
};

std::size_t pieces_in(const Schedule& schedule, const Step& step) {
  return std::max<std::size_t>((step.bytes + schedule.piece_bytes - 1) / schedule.piece_bytes, 1);
}

void check_form(const Schedule& schedule, const Step& step, int rank) {
  const auto sources = schedule.sources_of(step);
  if (sources.empty()) throw Flaw(fmt::format("rank {} has a step without a source", rank));
  if (step.result.buffer == Buffer::none && (sources.size() > 1 || sources.front().remote())) {
    throw Flaw(fmt::format("rank {} has a step that needs a result", rank));
  }
  for (std::size_t a = 0; a < sources.size(); ++a) {
    for (std::size_t b = 0; b < a && sources[a].remote(); ++b) {
      if (!sources[b].remote()) continue;
      const Transfer one = sources[a].transfer;
      const Transfer other = sources[b].transfer;
      if (one.peer == other.peer || one.stage != other.stage) {
        throw Flaw(fmt::format("rank {} folds one peer twice, or two stages", rank));
      }
    }
  }
  for (const Dependency& dependency : schedule.dependencies_of(step)) {
    if (dependency.step >= schedule.steps.size() ||
        (dependency.lead == 0 && &schedule.steps[dependency.step] >= &step)) {
      throw Flaw(fmt::format("rank {} lists a step before one that it waits for", rank));
    }
  }
}

class Lister {
 public:
  explicit Lister(const Topology& topology)
      : topology_(topology), traffic_(topology.size() * topology.size()) {}

  void add_rank(int rank, const Schedule& schedule) {
    // Each piece is a write, followed by its sends.
    std::vector<EventId> firsts;
    for (const Step& step : schedule.steps) {
      check_form(schedule, step, rank);
      firsts.push_back(events_.size());
      for (std::size_t piece = 0; piece < pieces_in(schedule, step); ++piece) {
        add_piece(rank, schedule, step, piece);
      }
    }
    for (EventId id = firsts.empty() ? events_.size() : firsts[0]; id < events_.size(); ++id) {
      Event& event = events_[id];
      if (event.is_send()) continue;
      for (const Dependency& dependency : schedule.dependencies_of(*event.step)) {
        if (event.piece < dependency.lead) continue;
        const Step& other = schedule.steps[dependency.step];
        const std::size_t piece = event.piece - dependency.lead;
        if (piece >= pieces_in(schedule, other)) {
          throw Flaw(fmt::format("rank {} waits for a piece that does not exist", rank));
        }
        const std::size_t stride = 1 + other.targets.count;
        for (std::size_t k = 0; k < stride; ++k) {
          event.after.push_back(firsts[dependency.step] + piece * stride + k);
        }
      }
    }
  }

  void connect(int from, int to, Window window) {
    auto& [sends, receipts] = traffic_[from * topology_.size() + to];
    std::ranges::sort(sends);
    std::ranges::sort(receipts);
    const auto disagree = [&](const char* what) {
      throw Flaw(fmt::format("ranks {} and {} disagree on {}", from, to, what));
    };
    if (sends.size() != receipts.size()) disagree("the number of messages");
    std::size_t oldest = 0;
    std::size_t in_flight = 0;
    for (std::size_t k = 0; k < sends.size(); ++k) {
      Event& send = events_[sends[k].second];
      Event& write = events_[receipts[k].second];
      if (sends[k].first != receipts[k].first) disagree("a turn");
      if (send.bytes != write.bytes) disagree("a length");
      write.after.push_back(sends[k].second);
      write.received.push_back(sends[k].second);
      in_flight += send.bytes;
      if (k == 0) continue;
      if (sends[k].first == sends[k - 1].first) disagree("which of two pieces has a turn");
      send.after.push_back(sends[k - 1].second);
      write.after.push_back(receipts[k - 1].second);
      while (oldest < k &&
             (window == Window::one_slot || in_flight > topology_.link(from, to)->window_bytes)) {
        in_flight -= events_[sends[oldest].second].bytes;
        send.credit = {receipts[oldest++].second};
      }
    }
  }

  std::vector<Event> take() { return std::move(events_); }

 private:
  Traffic& traffic(int from, int to) {
    if (std::max(from, to) >= topology_.size() || !topology_.link(from, to)) {
      throw Flaw(fmt::format("ranks {} and {} have no link", from, to));
    }
    return traffic_[from * topology_.size() + to];
  }

  void add_piece(int rank, const Schedule& schedule, const Step& step, std::size_t piece) {
    Event event;
    event.rank = rank;
    event.step = &step;
    event.piece = piece;
    event.bytes = std::min(schedule.piece_bytes, step.bytes - piece * schedule.piece_bytes);
    const EventId write = events_.size();
    events_.push_back(event);
    if (piece > 0) events_.back().after.push_back(write - 1 - step.targets.count);
    for (const Source& source : schedule.sources_of(step)) {
      if (!source.remote()) continue;
      traffic(source.transfer.peer, rank)
          .receipts.emplace_back(schedule.turn(source.transfer, piece), write);
    }
    event.after = {write};
    for (const Transfer& target : schedule.targets_of(step)) {
      traffic(rank, target.peer).sends.emplace_back(schedule.turn(target, piece), events_.size());
      event.target = target.peer;
      events_.push_back(event);
    }
  }

  const Topology& topology_;
  std::vector<Traffic> traffic_;
  std::vector<Event> events_;
};

}  // namespace

std::vector<Event> list_events(const Topology& topology, std::span<const Schedule> schedules,
                               Window window) {
  Lister lister(topology);
  for (int rank = 0; rank < topology.size(); ++rank) {
    const Schedule& schedule = schedules[rank];
    if (schedule.piece_bytes != schedules[0].piece_bytes || schedule.lag != schedules[0].lag) {
      throw Flaw(fmt::format("ranks 0 and {} disagree on pieces or lag", rank));
    }
    lister.add_rank(rank, schedule);
  }
  for (int from = 0; from < topology.size(); ++from) {
    for (int to = 0; to < topology.size(); ++to) lister.connect(from, to, window);
  }
  return lister.take();
}

Frontier::Frontier(std::span<const Event> events) : events_(events), followers_(events.size()) {
  for (EventId id = 0; id < events.size(); ++id) {
    for (const EventId earlier : events[id].after) followers_[earlier].push_back(id);
    for (const EventId earlier : events[id].credit) followers_[earlier].push_back(id);
    awaited_.push_back(events[id].after.size() + events[id].credit.size());
    if (awaited_.back() == 0) initial_.push_back(id);
  }
}

void Frontier::require_finished() const {
  for (EventId id = 0; id < events_.size(); ++id) {
    if (awaited_[id] == 0) continue;
    throw Flaw(fmt::format("deadlock: rank {} never gets to piece {}", events_[id].rank,
                           events_[id].piece));
  }
}

}  // namespace boltccl::collectives::testing
