// Plain verbs, as a program would use them, on the simulated device.
#pragma once

#include <infiniband/verbs.h>

#include <cstdint>
#include <string>
#include <vector>

#include "platform/memory.hpp"
#include "sim/cluster.hpp"

namespace boltccl::sim::test {

inline constexpr std::uint32_t frame = 4096;
inline constexpr std::uint32_t half = 64 * frame;  // of an End's memory

// Two hosts in one process, where everything happens at once and a violation is only recorded.
Spec two_hosts(Profile profile = Profile::macos27, int cables = 1);

std::vector<std::string> device_names();
ibv_context* open_device(const std::string& name);

struct Address {
  ibv_gid gid;
  std::uint32_t number;
};

struct Depths {
  std::uint32_t frames = 64;
  int completions = 256;
};

// A queue pair in INIT, with all that it needs. Sends come from the lower half of its memory, and
// receives go to the upper half.
struct End {
  explicit End(const std::string& device, Depths depths = {});
  End(const End&) = delete;
  End& operator=(const End&) = delete;
  ~End() { release(); }
  void release();
  void destroy_pair();

  // These return what the verb returned.
  [[nodiscard]] ibv_qp* create_pair(ibv_qp_type type = IBV_QPT_UC) const;
  [[nodiscard]] int move_to(ibv_qp_state state) const;
  [[nodiscard]] int move_to_rtr(const Address& peer, int gid_index = 1) const;
  [[nodiscard]] int post(ibv_send_wr work) const;
  [[nodiscard]] int post(ibv_recv_wr work) const;

  // These throw if the verb fails.
  void connect(const Address& peer, int gid_index = 1) const;
  void send(std::uint32_t bytes, std::uint32_t offset = 0) const;
  void receive(std::uint32_t bytes, std::uint32_t offset = 0) const;

  [[nodiscard]] Address address(int gid_index = 1) const;
  [[nodiscard]] ibv_port_attr port() const;
  [[nodiscard]] ibv_sge buffer(std::uint32_t bytes, std::uint32_t offset = 0) const;
  [[nodiscard]] std::byte* outgoing() const { return memory.data(); }
  [[nodiscard]] std::byte* incoming() const { return memory.data() + half; }
  // All completions that are ready.
  std::vector<ibv_wc> poll() const;
  // Throws after 20 s.
  ibv_wc wait() const;

  platform::Mapping memory;
  Depths asked;
  ibv_context* context = nullptr;
  ibv_pd* domain = nullptr;
  ibv_mr* region = nullptr;
  ibv_cq* queue = nullptr;
  ibv_qp* pair = nullptr;
};

// A signalled SEND, or a receive, whose id is the address of its buffer.
ibv_send_wr send_of(ibv_sge& buffer);
ibv_recv_wr receive_of(ibv_sge& buffer);

// Both ends of one cable.
struct Link {
  Link(const Cluster& cluster, int cable, Depths depths = {});
  void connect() const;

  End a;
  End b;
};

// Whether a message arrives whole, where there is no delay.
bool carries(const End& from, const End& to, std::uint32_t bytes = frame);

// A cluster that this process has entered.
struct Entered : Cluster {
  explicit Entered(Spec spec = two_hosts()) : Cluster(std::move(spec)) { enter(); }
  // The names of the broken rules, with a space between them.
  [[nodiscard]] std::string broken() const;
};

// A cluster with its first cable connected.
struct Connected : Entered, Link {
  explicit Connected(Spec spec = two_hosts(), Depths depths = {})
      : Entered(std::move(spec)), Link(*this, 0, depths) {
    connect();
  }
};

}  // namespace boltccl::sim::test
