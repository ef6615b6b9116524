#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "control/frames.hpp"
#include "platform/waiting.hpp"

namespace boltccl::control {

// A process, as its peers know it.
using NodeId = std::uint64_t;

// Why a node can no longer be reached.
struct Departure {
  std::string cause;  // completes "rank 3 on host mini ..."
  bool orderly = false;
};

// The control plane: a TCP connection to each node that this one can reach, and a thread that
// exchanges heartbeats over them and relays for nodes that cannot reach each other. It learns of a
// death at once, also where a link would only fall silent.
class Plane {
 public:
  // Called on the plane's thread; they may call the plane.
  struct Handlers {
    std::function<void(NodeId, const Departure&)> departed;
    std::function<void(NodeId, const Bytes&)> notified;
  };

  Plane(NodeId self, Handlers handlers);
  Plane(const Plane&) = delete;
  Plane& operator=(const Plane&) = delete;
  ~Plane() { stop(); }

  // Says goodbye to every neighbour. No handler runs afterwards.
  void stop();

  void attach(NodeId neighbour, platform::Socket socket, Seconds timeout);
  // Whether `node` is attached already; if so, its timeout is lowered to `timeout`.
  bool retain(NodeId node, Seconds timeout);
  // `path` lists the relays in order, and ends with the destination.
  void add_route(std::vector<NodeId> path);

  // For the other node's handler. False if there is no way to it.
  bool notify(NodeId node, Bytes notice);

  // Mail waits under a topic until it is collected.
  void post(NodeId node, std::uint64_t topic, Bytes mail);
  // Throws if the sender departs, or at the deadline.
  Bytes collect(NodeId sender, std::uint64_t topic, Clock::time_point deadline);
  void discard(std::uint64_t topic);

 private:
  enum class Kind : std::uint8_t { heartbeat, goodbye, obituary, notice, mail };

  struct Packet {
    Kind kind = Kind::heartbeat;
    NodeId origin = 0;
    std::vector<NodeId> onward = {};  // the hops after the next
    std::uint64_t topic = 0;          // of mail; an obituary has the dead node here
    Bytes body = {};

    auto fields() { return std::tie(kind, origin, onward, topic, body); }
  };

  struct Neighbour {
    FrameStream stream;
    Seconds timeout;
    Clock::time_point heard;
    std::optional<Departure> departure;
  };

  using Event = std::function<void()>;

  void serve();
  void exchange(NodeId id, Neighbour& neighbour, std::vector<Event>& events);
  void handle(Packet packet, Neighbour& from, std::vector<Event>& events);
  void record(NodeId node, const Departure& departure, std::vector<Event>& events);
  bool send(NodeId node, Packet packet);
  bool forward(Packet packet);
  void transmit(Neighbour& neighbour, const Packet& packet);

  NodeId self_;
  Handlers handlers_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<NodeId, Neighbour> neighbours_;
  std::map<NodeId, std::vector<NodeId>> routes_;
  std::deque<Packet> mail_;
  bool stopping_ = false;
  platform::Bell bell_;
  std::thread thread_;
};

}  // namespace boltccl::control
