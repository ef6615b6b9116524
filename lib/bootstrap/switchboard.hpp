#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bootstrap/dialling.hpp"
#include "bootstrap/reception.hpp"
#include "bootstrap/roster.hpp"
#include "control/plane.hpp"

namespace boltccl::bootstrap {

// The sockets between the ranks of a starting job. The higher rank of a pair dials the lower.
class Switchboard {
 public:
  // Collective. Joins every pair in the control plane: directly if it can, else through relays.
  Switchboard(const Meeting& meeting, const Roster& roster, const settings::Settings& settings,
              control::Plane& plane);

  // Why the two have no direct connection; empty if they have one.
  [[nodiscard]] const std::string& obstacle(int a, int b) const {
    return obstacles_[std::max(a, b)].at(std::min(a, b));
  }

  platform::Socket call(int peer, Pairing::Socket kind, control::Purpose purpose) const {
    return dialler(peer, kind, purpose)();
  }
  // Where to call `peer` for data; empty if the two hosts share no network, or are one.
  [[nodiscard]] std::vector<Outlet> data_routes_to(int peer) const;
  platform::Socket call(int peer, const Outlet& outlet) const;
  platform::Socket answer(int peer, control::Purpose purpose);

 private:
  struct Card {
    std::uint16_t port = 0;
    std::vector<Outlet> outlets;
    std::vector<platform::Ip> proven;    // at most one, by which it reached the coordinator
    std::vector<std::uint8_t> attached;  // by rank: an earlier start-up joined the two

    auto fields() { return std::tie(port, outlets, proven, attached); }
  };

  Card open_reception(const Meeting& meeting, const settings::Settings& settings);
  void join_directly(const Meeting& meeting, control::Plane& plane);
  // It may outlive the switchboard.
  [[nodiscard]] std::function<platform::Socket()> dialler(int peer, Pairing::Socket kind,
                                                          control::Purpose purpose) const;
  void check_connected() const;
  [[nodiscard]] platform::Address local_address(int rank) const;

  const Roster& roster_;
  control::Key key_;
  std::string interfaces_;
  std::optional<platform::Ip> coordinator_ip_;
  std::optional<Reception> reception_;
  std::vector<Card> cards_;
  std::vector<std::vector<std::string>> obstacles_;  // by dialler, then by lower rank
};

}  // namespace boltccl::bootstrap
