#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "platform/address.hpp"
#include "platform/memory.hpp"
#include "thunderbolt/verbs.hpp"

namespace boltccl::thunderbolt {

struct DeviceLimits {
  int queue_pairs = 0;
  int completion_queues = 0;
  int protection_domains = 0;
  int memory_regions = 0;
  int queue_frames = 0;
};

// Apple's provider keeps 32 address bits, so a region across a multiple of 4 GiB receives into the
// wrong place. Of twice `bytes` from `start`, at most one half crosses one: this picks the other.
constexpr std::size_t offset_within_4_gib(std::uint64_t start, std::size_t bytes) {
  return start >> 32 == (start + bytes - 1) >> 32 ? 0 : bytes;
}

// Where a queue pair is to send. Both ends use the same MTU and first packet number.
struct Route {
  platform::Ip own;
  platform::Ip peer;
  std::uint16_t peer_lid = 0;
  int mtu = 0;
  std::uint32_t first_packet = 0;
};

// One end of a cable, and every verbs object on it: a context, a protection domain, a memory
// region, a completion queue and some queue pairs. Errors give the cause and the fix.
//
// Releasing objects with work posted, or after the peer has gone, has deadlocked and panicked Macs.
// So a device that is destroyed while in service is parked instead: its objects and memory are left
// for the process's exit to reclaim, and it cannot be opened again.
class Device {
 public:
  Device(const Verbs& verbs, std::string name, std::size_t memory_bytes);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const DeviceLimits& limits() const { return limits_; }
  [[nodiscard]] const abi::PortAttr& port() const { return port_; }
  // The port's IPv4 addresses; there is at least one.
  [[nodiscard]] std::vector<platform::Ip> addresses() const;
  [[nodiscard]] std::span<std::byte> memory() const { return memory_; }
  [[nodiscard]] std::uint32_t memory_key() const { return region_->lkey; }

  // Each of its queues holds at least `frames`.
  abi::Qp* create_queue_pair(std::size_t frames);
  // Only for one that was never connected.
  void destroy_queue_pair(abi::Qp* queue_pair);
  // Finds the network interface that belongs to the route, and greets the peer over it.
  void prepare(const Route& route);
  void connect(abi::Qp* queue_pair, const Route& route, std::uint32_t peer_queue_pair);

  void post(abi::Qp* queue_pair, abi::SendWr* list) const;
  void post(abi::Qp* queue_pair, abi::RecvWr* list) const;
  [[nodiscard]] std::span<const abi::Wc> poll(std::span<abi::Wc> room) const;

  // Makes a system call.
  [[nodiscard]] bool is_plugged_in() const;
  void enter_service() { in_service_ = true; }
  // The peer is alive and has stopped sending: the objects may be released, if the cable is in.
  void retire() { in_service_ = !is_plugged_in(); }

 private:
  struct Gid {
    platform::Ip ip;
    std::uint8_t index;
  };

  void open_context();
  void inspect_port();
  void allocate(std::size_t memory_bytes);
  void release() noexcept;
  void park() noexcept;
  [[nodiscard]] int native_error(int number) const;
  [[nodiscard]] std::string explain(int number) const;
  [[noreturn, gnu::cold]] void fail_call(const char* action, int number,
                                         std::string_view fix) const;

  Verbs verbs_;
  std::string name_;
  std::string interface_;  // empty if its state cannot be watched
  DeviceLimits limits_;
  int completion_entries_ = 0;
  abi::PortAttr port_ = {};
  std::vector<Gid> gids_;
  platform::Mapping mapping_;
  std::span<std::byte> memory_;
  abi::Context* context_ = nullptr;
  abi::Pd* domain_ = nullptr;
  abi::Mr* region_ = nullptr;
  abi::Cq* completions_ = nullptr;
  std::vector<abi::Qp*> queue_pairs_;
  bool in_service_ = false;
};

}  // namespace boltccl::thunderbolt
