// Finds processes that wait for each other in calls that no message compares: a receive against a
// collective, or two communicators in opposite orders.
//
// A process whose only thread has long been blocked tells the others, in a *standing*. They are at
// an impasse when all that could wake any of them have told, no message is under way between them,
// and each was still standing after it had heard all the others.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "control/plane.hpp"

namespace boltccl::engine {

struct Standing {
  // Sums of messages and bytes.
  struct Traffic {
    control::NodeId peer = 0;
    std::uint64_t sent = 0;
    std::uint64_t received = 0;

    bool operator==(const Traffic&) const = default;
  };
  struct Heard {
    control::NodeId node = 0;
    std::uint64_t serial = 0;

    bool operator==(const Heard&) const = default;
  };

  std::uint64_t serial = 0;  // another one means that the process has moved in between
  std::uint64_t moves = 0;
  std::string calls;
  std::vector<control::NodeId> wakers;
  std::vector<Traffic> traffic;
  std::vector<Heard> heard;

  auto fields() { return std::tie(serial, moves, calls, wakers, traffic, heard); }
};

class Impasse {
 public:
  explicit Impasse(control::NodeId self) : self_(self) {}

  // Takes a look at this process. Returns a standing to announce, if it has not moved since the
  // last look and there is news.
  const Standing* look(Standing own);
  [[gnu::noinline]] void withdraw();
  void hear(control::NodeId node, Standing standing) { standings_[node] = std::move(standing); }
  void forget(control::NodeId node) { standings_.erase(node); }

  // The calls of all who are in it with this process, if there is one.
  [[nodiscard]] std::optional<std::string> find() const;

 private:
  control::NodeId self_;
  std::optional<Standing> last_look_;
  std::uint64_t serial_ = 0;
  std::map<control::NodeId, Standing> standings_;
};

}  // namespace boltccl::engine
