#include "thunderbolt/attempt.hpp"

#include <algorithm>
#include <bit>
#include <random>

#include "thunderbolt/warm_up.hpp"

namespace boltccl::thunderbolt {
namespace {

using Verdict = Attempt::Verdict;

// What each end tells the other before they connect.
struct Offer {
  std::uint64_t key = 0;
  std::uint64_t timeout_microseconds = 0;
  std::array<platform::Ip, 4> addresses{};  // those that are unused are zero
  std::array<std::uint32_t, 2> queue_pairs{};
  std::uint32_t bulk_bytes = 0;
  std::uint16_t lid = 0;
  std::uint8_t mtu = 0;
  std::uint8_t checksums = 0;
};

// A port can have a self-assigned address beside its given one. The most alike pair shares a
// subnet.
std::pair<platform::Ip, platform::Ip> closest_addresses(const Offer& first, const Offer& second) {
  std::pair best(first.addresses[0], second.addresses[0]);
  const auto difference = [](const platform::Ip& one, const platform::Ip& other) {
    platform::Ip bits;
    std::ranges::transform(one.bytes, other.bytes, bits.bytes.begin(), std::bit_xor());
    return bits.bytes;
  };
  for (const platform::Ip& one : first.addresses) {
    for (const platform::Ip& other : second.addresses) {
      if (one.is_v4() && other.is_v4() &&
          difference(one, other) < difference(best.first, best.second)) {
        best = {one, other};
      }
    }
  }
  return best;
}

std::size_t frames_of(const LaneShape& shape) { return shape.receives * shape.slot_frames(); }

class Builder {
 public:
  Builder(Conference& conference, const Options& options)
      : conference_(conference), options_(options) {}

  Attempt run(const std::string& device, std::size_t bulk_bytes, Seconds timeout) {
    const auto offers = conference_.run([&] { return create(device, bulk_bytes, timeout); });
    if (offers.failed_ends > 0) return {Verdict::hopeless, offers.failure};
    own_ = offers.own;
    peer_ = offers.peer;
    bulk_bytes_ = peer_.bulk_bytes < least_bulk_slot
                      ? 0
                      : std::bit_floor(std::min(own_.bulk_bytes, peer_.bulk_bytes));
    if (bulk_bytes_ == 0 && queue_pairs_.size() > 1) {
      device_->destroy_queue_pair(queue_pairs_.back());
      queue_pairs_.pop_back();
    }

    // From here on, an error from the pairing may mean that the peer has died.
    device_->enter_service();
    assemble();
    return noting_unplugged(*cable_, [&] { return prove(); });
  }

 private:
  Attempt prove() {
    for (std::size_t lane = 0; lane < queue_pairs_.size(); ++lane) {
      const auto connected = conference_.run([&] { connect(lane); });
      if (connected.failed_ends == 0) continue;
      return give_up(lane == 0 ? Verdict::unreachable : Verdict::bulk_unavailable,
                     connected.failure);
    }
    for (Lane& lane : cable_->lanes()) {
      const WarmUp result = warm_up(conference_, *cable_, lane, options_.warm_up_patience);
      if (result.failed_ends == 0) continue;
      if (&lane == &cable_->small()) return give_up(Verdict::small_failed, result.failure);
      return give_up(result.failed_ends == 1 ? Verdict::bulk_failed_one_way : Verdict::bulk_failed,
                     result.failure);
    }
    return {Verdict::proved, {}, bulk_bytes_, std::move(cable_)};
  }

  Offer create(const std::string& device, std::size_t bulk_bytes, Seconds timeout) {
    // Bulk lanes of all slot sizes take the same memory, and all is registered before connecting.
    const std::size_t bulk_memory = bulk_bytes ? LaneShape::bulk(bulk_bytes).memory_bytes() : 0;
    device_ = std::make_unique<Device>(Verbs(options_.verbs_library), device,
                                       LaneShape::small().memory_bytes() + bulk_memory);
    queue_pairs_ = {device_->create_queue_pair(frames_of(LaneShape::small()))};
    try {
      if (bulk_bytes != 0) {
        queue_pairs_.push_back(device_->create_queue_pair(frames_of(LaneShape::bulk(bulk_bytes))));
      }
    } catch (const Error&) {
      bulk_bytes = 0;  // one queue pair is enough
    }

    constexpr Seconds year{365 * 24 * 3600};
    std::random_device random;
    Offer offer;
    offer.key = std::uint64_t{random()} << 32 | random();
    offer.timeout_microseconds = static_cast<std::uint64_t>(std::min(timeout, year).count() * 1e6);
    const std::vector<platform::Ip> addresses = device_->addresses();
    std::copy_n(addresses.begin(), std::min(addresses.size(), offer.addresses.size()),
                offer.addresses.begin());
    std::ranges::transform(queue_pairs_, offer.queue_pairs.begin(), &abi::Qp::qp_num);
    offer.bulk_bytes = static_cast<std::uint32_t>(bulk_bytes);
    offer.lid = device_->port().lid;
    offer.mtu = static_cast<std::uint8_t>(device_->port().active_mtu);
    offer.checksums = options_.checksums ? 1 : 0;
    return offer;
  }

  void assemble() {
    std::vector<Lane> lanes;
    std::span<std::byte> memory = device_->memory();
    for (std::uint32_t index = 0; index < queue_pairs_.size(); ++index) {
      const LaneShape shape = index == 0 ? LaneShape::small() : LaneShape::bulk(bulk_bytes_);
      lanes.emplace_back(*device_, queue_pairs_[index], index, shape, memory,
                         Lane::Keys{own_.key + index, peer_.key + index});
      memory = memory.subspan(shape.memory_bytes());
    }
    const std::chrono::microseconds timeout(
        std::min(own_.timeout_microseconds, peer_.timeout_microseconds));
    cable_ = std::make_unique<Cable>(
        std::move(device_), std::move(lanes),
        Cable::Terms{conference_.cable_name(), (own_.checksums | peer_.checksums) != 0, timeout});
  }

  void connect(std::size_t lane) {
    Route route;
    if (conference_.is_first()) {
      std::tie(route.own, route.peer) = closest_addresses(own_, peer_);
    } else {
      std::tie(route.peer, route.own) = closest_addresses(peer_, own_);
    }
    route.peer_lid = peer_.lid;
    route.mtu = std::min(own_.mtu, peer_.mtu);
    route.first_packet = (own_.key ^ peer_.key) & 0xffffff;
    if (lane == 0) cable_->device().prepare(route);
    cable_->device().connect(queue_pairs_[lane], route, peer_.queue_pairs[lane]);
  }

  // Both ends have stopped posting and are alive, so all may be released unless the cable is out.
  Attempt give_up(Verdict verdict, const std::string& failure) {
    const auto inspected = conference_.run([&] { cable_->inspect(); });
    if (inspected.failed_ends > 0) return {Verdict::hopeless, inspected.failure};
    cable_->device().retire();
    return {verdict, failure, bulk_bytes_};
  }

  Conference& conference_;
  const Options& options_;
  std::unique_ptr<Device> device_;  // until the cable takes it
  std::vector<abi::Qp*> queue_pairs_;
  std::unique_ptr<Cable> cable_;
  Offer own_;
  Offer peer_;
  std::size_t bulk_bytes_ = 0;
};

}  // namespace

Attempt attempt_cable(Conference& conference, const std::string& device, const Options& options,
                      std::size_t bulk_bytes, Seconds timeout) {
  return Builder(conference, options).run(device, bulk_bytes, timeout);
}

}  // namespace boltccl::thunderbolt
