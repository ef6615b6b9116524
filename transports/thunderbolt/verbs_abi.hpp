// The part of the verbs ABI that this transport uses, all of it common to Apple's header and
// rdma-core's. Declaring it here lets boltccl build without either; a test compares the layouts.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace boltccl::thunderbolt::abi {

inline constexpr int port_active = 4;
inline constexpr int link_layer_thunderbolt = 100;
inline constexpr int access_local_write = 1;
inline constexpr int access_all = 7;  // local write, remote write and remote read
inline constexpr int unreliable_connection = 3;
inline constexpr int opcode_send = 2;
inline constexpr unsigned send_signaled = 2;

inline constexpr int state_init = 1;
inline constexpr int state_ready_to_receive = 2;
inline constexpr int state_ready_to_send = 3;
inline constexpr int mask_init = 0x39;                  // state, pkey index, port, access
inline constexpr int mask_ready_to_receive = 0x101181;  // state, address, MTU, peer, PSN
inline constexpr int mask_ready_to_send = 0x10001;      // state, PSN
inline constexpr int mask_capacity = 0x80000;

struct Device;
struct Pd;
struct Cq;

struct alignas(8) Gid {
  std::array<std::uint8_t, 16> raw;
};

// The library allocates these two, and they go on beyond what is declared.
struct Mr {
  std::array<std::byte, 36> before;
  std::uint32_t lkey;
};

struct Qp {
  std::array<std::byte, 52> before;
  std::uint32_t qp_num;
};

// The library fills these two in, and newer versions have lengthened them: hence the spare room.
struct alignas(8) DeviceAttr {
  std::array<std::byte, 108> before;
  int max_qp;
  int max_qp_wr;
  std::array<int, 3> between;
  int max_cq;
  int max_cqe;
  int max_mr;
  int max_pd;
  std::array<std::byte, 256> rest;
};

struct PortAttr {
  int state;
  int max_mtu;
  int active_mtu;
  int gid_tbl_len;
  std::array<std::byte, 18> before_lid;
  std::uint16_t lid;
  std::array<std::byte, 10> after_lid;
  std::uint8_t link_layer;
  std::array<std::byte, 81> rest;
};

struct QpCap {
  std::uint32_t max_send_wr;
  std::uint32_t max_recv_wr;
  std::uint32_t max_send_sge;
  std::uint32_t max_recv_sge;
  std::uint32_t max_inline_data;
};

struct QpInitAttr {
  void* qp_context;
  Cq* send_cq;
  Cq* recv_cq;
  void* srq;
  QpCap cap;
  int qp_type;
  int sq_sig_all;
};

struct GlobalRoute {
  Gid dgid;
  std::uint32_t flow_label;
  std::uint8_t sgid_index;
  std::uint8_t hop_limit;
  std::uint8_t traffic_class;
};

struct AhAttr {
  GlobalRoute grh;
  std::uint16_t dlid;
  std::uint8_t sl;
  std::uint8_t src_path_bits;
  std::uint8_t static_rate;
  std::uint8_t is_global;
  std::uint8_t port_num;
};

struct QpAttr {
  int qp_state;
  int cur_qp_state;
  int path_mtu;
  int path_mig_state;
  std::uint32_t qkey;
  std::uint32_t rq_psn;
  std::uint32_t sq_psn;
  std::uint32_t dest_qp_num;
  unsigned qp_access_flags;
  QpCap cap;
  AhAttr ah_attr;
  AhAttr alt_ah_attr;
  std::uint16_t pkey_index;
  std::array<std::byte, 7> between;
  std::uint8_t port_num;
  std::array<std::byte, 14> rest;
};

struct Sge {
  std::uint64_t addr;
  std::uint32_t length;
  std::uint32_t lkey;
};

struct RecvWr {
  std::uint64_t wr_id;
  RecvWr* next;
  Sge* sg_list;
  int num_sge;
};

struct SendWr {
  std::uint64_t wr_id;
  SendWr* next;
  Sge* sg_list;
  int num_sge;
  int opcode;
  unsigned send_flags;
  std::array<std::byte, 92> rest;
};

struct Wc {
  std::uint64_t wr_id;
  int status;
  int opcode;
  std::uint32_t vendor_err;
  std::uint32_t byte_len;
  std::array<std::byte, 24> rest;
};

// The data path has no symbols: it is reached through the context.
struct Context {
  std::array<void*, 12> before;
  int (*poll_cq)(Cq*, int, Wc*);
  std::array<void*, 13> between;
  int (*post_send)(Qp*, SendWr*, SendWr**);
  int (*post_recv)(Qp*, RecvWr*, RecvWr**);
};

}  // namespace boltccl::thunderbolt::abi
