// What the control plane's connections carry.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "control/wire.hpp"

namespace boltccl::control {

// A process, as its peers know it.
using NodeId = std::uint64_t;

inline bool holds(const auto& nodes, NodeId node) {
  return std::ranges::find(nodes, node) != nodes.end();
}

// A node counts its heartbeats, and its neighbours pass the count on. While it grows, the node is
// alive, whichever way the news came.
struct Pulse {
  NodeId node = 0;
  std::uint64_t count = 0;
  std::vector<NodeId> relays = {};  // through which the sender has it

  auto fields() { return std::tie(node, count, relays); }
};

struct Packet {
  enum class Kind : std::uint8_t {
    heartbeat,  // the body lists pulses
    dismissal,  // the origin has given up the node in `topic` for its silence; the body says so
    goodbye,    // the origin has left in good order
    obituary,   // the node in `topic` has died
    roll_call,  // for the node in `topic`
    present,    // its answer, with the same body
    notice,
    mail,
    excuse,  // an outage explains the silence of the node in `topic`, for as long as the body says
  };

  Kind kind = Kind::heartbeat;
  std::uint64_t topic = 0;
  Bytes body = {};
  std::vector<NodeId> recipients = {};  // of mail
  NodeId origin = 0;
  // A packet with a serial number is flooded: each node passes it on, once, to those of its
  // neighbours that are not `covered` by the origin itself.
  std::uint64_t serial = 0;
  std::vector<NodeId> covered = {};

  auto fields() { return std::tie(kind, topic, body, recipients, origin, serial, covered); }
};

}  // namespace boltccl::control
