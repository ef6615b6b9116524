#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collectives/topology.hpp"
#include "engine/connection.hpp"

namespace boltccl::engine {

// As errors call it: "rank 3 on mini".
std::string name_rank(int rank, std::string_view host);

// The ranks of a communicator and the ways between them, as one of them sees it.
struct Group {
  struct Member {
    control::NodeId node = 0;
    CommunicatorId id = 0;
    std::string host;
    std::shared_ptr<Connection> connection;  // from this rank
  };

  struct Pair {
    std::string transport;  // empty where there is no link
    LinkTraits traits;
    // Stands in for a missing cable, so collectives use it only if they must.
    bool fallback = false;
    bool cabled = false;  // so no other pair shares its wire
  };

  [[nodiscard]] int size() const { return static_cast<int>(members.size()); }
  [[nodiscard]] const Pair& pair(int a, int b) const { return pairs[a * members.size() + b]; }

  // `ranks` includes this one. The members' ids are left for the caller to fill.
  [[nodiscard]] Group subgroup(std::span<const int> ranks) const;
  [[nodiscard]] collectives::Topology topology() const;
  // A line for each pair.
  [[nodiscard]] std::string describe() const;

  int rank = 0;
  std::vector<Member> members;
  std::vector<Pair> pairs;
  std::string algorithms;
};

}  // namespace boltccl::engine
