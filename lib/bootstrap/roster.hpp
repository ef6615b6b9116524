// What the ranks of a starting job tell each other about themselves, and what follows from it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bootstrap/meeting.hpp"
#include "engine/node.hpp"
#include "platform/identity.hpp"

namespace boltccl::bootstrap {

struct Profile {
  // A setting on which all ranks must agree.
  struct Shared {
    std::string name;
    std::string value;

    auto fields() { return std::tie(name, value); }
  };

  int rank = 0;
  control::NodeId node = 0;
  engine::CommunicatorId communicator = 0;
  std::uint64_t nonce = 0;
  std::string host;
  std::string machine;
  std::string network;
  platform::CoreSet cores;
  double timeout = 0;
  std::vector<Shared> settings;
  int cabling_row = 0;
  std::vector<std::vector<std::string>> devices;  // by the peer's cabling row
  std::vector<settings::Cabling::Speed> speeds;
  std::vector<control::NodeId> lost_cables;  // the nodes at their other ends

  auto fields() {
    return std::tie(rank, node, communicator, nonce, host, machine, network, cores, timeout,
                    settings, cabling_row, devices, speeds, lost_cables);
  }
};

// Where no launcher has named this process's row of the cabling, its rank does.
void settle_cabling_row(settings::Settings& settings, int rank, int size);

// Of this process as `rank`, without what only its node knows.
Profile make_profile(const settings::Settings& settings, int rank);

class Roster {
 public:
  // Collective. Throws the same error on all ranks if they do not fit together.
  Roster(const Meeting& meeting, const settings::Settings& settings, engine::Node& node);
  // Likewise, for profiles that are already in hand.
  Roster(int own_rank, std::string transport, std::vector<Profile> profiles);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return static_cast<int>(profiles_.size()); }
  [[nodiscard]] const Profile& operator[](int rank) const { return profiles_[rank]; }
  [[nodiscard]] std::string name_of(int rank) const;

  // Fresh for each start-up.
  [[nodiscard]] std::uint64_t job() const { return profiles_[0].nonce; }
  // The shortest that any rank asked for, since heartbeats must suit it.
  [[nodiscard]] Seconds timeout() const;
  // Whether this machine has more ranks than cores for them.
  [[nodiscard]] bool crowded() const { return crowded_[rank_]; }
  [[nodiscard]] int ranks_on_machine() const;

  [[nodiscard]] bool share_loopback(int a, int b) const {
    return profiles_[a].network == profiles_[b].network;
  }
  [[nodiscard]] Endpoint endpoint(int rank, int facing) const;
  // The transport that each pair should use, as in Group::pairs but without traits.
  [[nodiscard]] std::vector<engine::Group::Pair> choose_all() const;
  // The traits of the pair's link, corrected for what the hostfile declares of its cables, or for
  // the wait for a core on a crowded machine.
  [[nodiscard]] LinkTraits as_declared(int a, int b, LinkTraits traits) const;

 private:
  [[nodiscard]] engine::Group::Pair choose(int a, int b) const;
  [[nodiscard]] bool lacks_cores(const Profile& own) const;
  void check_settings() const;
  void check_pair(int a, int b) const;

  int rank_;
  std::string transport_;
  std::vector<Profile> profiles_;
  std::vector<bool> crowded_;  // by rank
  bool has_cables_ = false;
};

}  // namespace boltccl::bootstrap
