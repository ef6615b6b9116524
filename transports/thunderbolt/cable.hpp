#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "platform/clock.hpp"
#include "thunderbolt/device.hpp"
#include "thunderbolt/lane.hpp"

namespace boltccl::thunderbolt {

// The protocol on one cable: a small lane and perhaps a bulk one, with credits, keep-alives and an
// orderly close. It leaves the order of data messages to the link.
//
// Credits. Every label grants the other end the receives that have been posted for it, so nothing
// is ever sent into an empty queue. A label travels alone when the other end is running short. Data
// leaves a few credits of the small lane for such labels, and the very last is spent only on a
// label that grants more, so the two ends can never both be stuck.
//
// Closing. Each end announces it. Once both have, they post no more receives and fill each other's
// remaining ones, which leaves nothing posted when the queue pairs are destroyed. Each sends its
// very last frame only when all the other's filler has arrived, which makes that frame a barrier.
class Cable {
 public:
  struct Terms {
    std::string name;  // of both ends, for errors
    bool checksums = true;
    Seconds timeout{};
  };

  // The lanes are connected, with nothing posted.
  Cable(std::unique_ptr<Device> device, std::vector<Lane> lanes, Terms terms);

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] std::span<Lane> lanes() { return lanes_; }
  [[nodiscard]] Lane& small() { return lanes_.front(); }
  [[nodiscard]] Lane* bulk() { return lanes_.size() > 1 ? &lanes_.back() : nullptr; }
  [[nodiscard]] const Terms& terms() const { return terms_; }

  // Takes in completions, and sends nothing. Returns whether there were any.
  bool reap();
  // Posts every receive, after a warm-up that left none. Neither end sends until both have.
  void open();

  [[nodiscard]] std::size_t unfinished_frames() const;
  [[nodiscard]] bool has_room(const Lane& lane) const;
  // Sends as much as a slot holds, now or at the next flush, and returns how much that was.
  std::size_t send(Lane& lane, const Header& header, std::uint32_t sequence,
                   std::span<const std::byte> payload);
  void flush();
  void poll();
  // For moments when nothing waits on it.
  void repost();
  // Frees the lane's front message.
  void release(Lane& lane);

  // Throws if the port is down.
  void inspect();
  // `elapsed` is the time since the last call.
  void tend(Seconds elapsed);
  // Receiving goes on, from what is posted already.
  void stop_posting() { may_post_ = false; }
  // True once nothing is posted at this end, or ever will be.
  bool close();

 private:
  struct Watch {
    std::uint32_t granted = 0;  // in the last label sent
    std::uint32_t sent_at_beat = 0;
    std::uint32_t arrived_at_tend = 0;
    Seconds silence{};
  };

  [[nodiscard]] std::uint32_t grant(std::size_t lane) const;
  [[nodiscard]] bool peer_is_short() const;
  void stage(Lane& lane, Label label, std::span<const std::byte> payload);
  void send_label();
  void beat();
  void watch_for_silence(Seconds elapsed);
  void drain();

  std::unique_ptr<Device> device_;
  std::vector<Lane> lanes_;
  Terms terms_;
  std::array<Watch, 2> watches_{};
  Seconds since_beat_{};
  Seconds since_inspection_{};
  bool may_post_ = true;
  Stage stage_ = Stage::open;
  Stage announced_ = Stage::open;
  Stage peer_stage_ = Stage::open;
};

}  // namespace boltccl::thunderbolt
