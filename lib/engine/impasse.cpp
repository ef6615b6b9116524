#include "engine/impasse.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace boltccl::engine {
namespace {

Standing::Traffic traffic_with(const Standing& standing, control::NodeId peer) {
  Standing::Traffic total;
  for (const Standing::Traffic& link : standing.traffic) {
    if (link.peer == peer) total = {peer, total.sent + link.sent, total.received + link.received};
  }
  return total;
}

}  // namespace

const Standing* Impasse::look(Standing own) {
  if (!last_look_ || last_look_->moves != own.moves || last_look_->traffic != own.traffic ||
      last_look_->wakers != own.wakers) {
    withdraw();
    last_look_ = std::move(own);
    return nullptr;
  }
  const bool first = !standings_.contains(self_);
  if (first) ++serial_;
  own.serial = serial_;
  for (const auto& [node, standing] : standings_) {
    if (node != self_) own.heard.push_back({node, standing.serial});
  }
  if (!first && standings_[self_].heard == own.heard) return nullptr;
  return &(standings_[self_] = std::move(own));
}

void Impasse::withdraw() {
  last_look_.reset();
  standings_.erase(self_);
}

std::optional<std::string> Impasse::find() const {
  std::vector<control::NodeId> party = {self_};
  for (std::size_t next = 0; next < party.size(); ++next) {
    if (!standings_.contains(party[next])) return std::nullopt;
    for (const control::NodeId waker : standings_.at(party[next]).wakers) {
      if (std::ranges::count(party, waker) == 0) party.push_back(waker);
    }
  }
  std::vector<std::string> calls;
  for (const control::NodeId node : party) {
    const Standing& one = standings_.at(node);
    for (const control::NodeId peer : party) {
      const Standing& other = standings_.at(peer);
      const bool has_heard =
          peer == node || std::ranges::count(one.heard, Standing::Heard{peer, other.serial}) > 0;
      if (!has_heard || traffic_with(one, peer).sent != traffic_with(other, node).received)
        return std::nullopt;
    }
    calls.push_back(one.calls);
  }
  std::ranges::sort(calls);
  return fmt::to_string(fmt::join(calls, "; "));
}

}  // namespace boltccl::engine
