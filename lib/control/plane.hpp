#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "control/frames.hpp"
#include "control/packet.hpp"
#include "platform/outage.hpp"
#include "platform/waiting.hpp"

namespace boltccl::control {

// Why a node is no longer part of this one's jobs.
struct Departure {
  std::string cause;  // completes "rank 3 on mini ..."
  bool orderly = false;
  // It is silent only since the relays between the two have left in good order.
  bool stranded = false;
};

// The control plane: a TCP connection to each node that this one can reach, its *neighbours*, and a
// thread that serves them. It learns of a death at once, also where a link would only fall silent.
// News floods from neighbour to neighbour, so it gets round a missing route or a pulled cable.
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

  // Says goodbye. No handler runs afterwards.
  void stop();

  // `node` departs if nothing is heard of it for `timeout`, or for a shorter one given earlier.
  void watch(NodeId node, Seconds timeout);
  void attach(NodeId node, platform::Socket socket);
  // There is other evidence that `node` is alive.
  void vouch_for(NodeId node);

  [[nodiscard]] bool is_neighbour(NodeId node);
  [[nodiscard]] bool is_present(NodeId node);
  // True once `node` has proved to be alive after `since`, or the handlers know that it is gone.
  // The first call asks it for that proof.
  bool has_accounted_for(NodeId node, Clock::time_point since);

  // Makes `node` depart, here and everywhere.
  void expel(NodeId node, const std::string& cause);

  // For the handlers of all other nodes.
  void announce(Bytes notice);

  // Mail waits under a topic until it is collected. It goes straight to a neighbour, unless
  // `every_way` says that the connection may have broken unnoticed.
  void post(std::vector<NodeId> recipients, std::uint64_t topic, Bytes mail,
            bool every_way = false);
  // Empty at the deadline. Throws Error(BOLTCCL_PEER_LOST) if the sender departs.
  std::optional<Bytes> collect(NodeId sender, std::uint64_t topic, Clock::time_point deadline);
  // From any sender, without waiting.
  std::optional<Bytes> collect_any(std::uint64_t topic);
  void discard(std::uint64_t topic);

  // A forked child must not keep its parent's connections open, or the parent's death would go
  // unnoticed. The first is called before fork(), and the second after it in both processes.
  void prepare_fork() { mutex_.lock(); }
  void finish_fork(bool in_child);

 private:
  static constexpr Seconds longest_beat{1};
  static constexpr int beats_until_stale = 4;

  struct Peer {
    Seconds timeout;
    Clock::time_point alive;
    std::uint64_t pulse = 0;
    std::vector<NodeId> relays = {};  // of that pulse
    Clock::time_point excused = {};   // its silence does not count until then
    Clock::time_point vouched = {};
    Clock::time_point called = {};    // the latest roll call
    Clock::time_point answered = {};  // the latest that it has answered
  };

  struct Neighbour {
    FrameStream stream;
    Clock::time_point heard;
    platform::OutageWatch outages{stream.socket()};
    bool finished = false;
    bool answered = false;  // on `stream`
    // The connection that `stream` replaced. The two ends change over at different moments, so it
    // is still read, and closing it could be taken for a death.
    std::optional<FrameStream> former = {};
  };

  std::optional<Bytes> take_mail(std::optional<NodeId> sender, std::uint64_t topic);
  void serve();
  void read_from(NodeId id, Neighbour& neighbour);
  void handle(Packet packet, NodeId from);

  // Who counts as alive (vigil.cpp).
  static Seconds beat_for(Seconds timeout);
  [[nodiscard]] Seconds beat_interval() const;
  void beat(bool overslept);
  void hear_pulses(const Bytes& body, NodeId from);
  void hear_excuse(NodeId node, Seconds length);
  void watch_for_outages();
  void dismiss_the_silent();
  [[nodiscard]] bool has_quiet_relay(const Peer& peer) const;
  [[nodiscard]] bool is_stranded(NodeId id, const Peer& peer) const;
  [[nodiscard]] bool is_sound(NodeId neighbour) const;

  void dismiss(NodeId node, const std::string& cause);
  void record(NodeId node, const Departure& departure);

  void flood(Packet packet, bool every_way);
  void transmit(Neighbour& neighbour, const Bytes& packet);

  NodeId self_;
  Handlers handlers_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<NodeId, Peer> peers_;
  std::map<NodeId, Neighbour> neighbours_;
  std::uint64_t pulse_ = 0;
  std::uint64_t serial_ = 0;
  using FloodId = std::pair<NodeId, std::uint64_t>;
  std::set<FloodId> seen_;
  std::deque<FloodId> seen_order_;
  std::deque<NodeId> leavers_;  // the latest to have said goodbye
  std::deque<Packet> mail_;
  std::vector<std::function<void()>> events_;
  int untold_departures_ = 0;
  bool stopping_ = false;
  std::vector<pollfd> watched_;  // by the thread; here so that a forked child does not leak it
  platform::Bell bell_;
  std::thread thread_;
};

}  // namespace boltccl::control
