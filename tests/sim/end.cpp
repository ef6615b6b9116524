#include "end.hpp"

#include <algorithm>
#include <chrono>
#include <stdexcept>

namespace boltccl::sim::test {
namespace {

template <class Object>
Object* made(Object* object, const char* what) {
  if (!object) throw std::runtime_error(std::string("cannot make ") + what);
  return object;
}

void succeed(int result, const char* what) {
  if (result != 0) throw std::runtime_error(std::string(what) + " gave " + std::to_string(result));
}

platform::Mapping map_within_4_gib(std::size_t bytes) {
  platform::Mapping memory(bytes);
  const auto start = reinterpret_cast<std::uintptr_t>(memory.data());
  if (start >> 32 != (start + bytes - 1) >> 32) return map_within_4_gib(bytes);
  return memory;
}

}  // namespace

Spec two_hosts(Profile profile, int cables) {
  Spec spec = mesh(2, cables);
  spec.profile = profile;
  spec.delay = false;
  spec.abort_on_violation = false;
  spec.unique_names = true;
  return spec;
}

std::vector<std::string> device_names() {
  std::vector<std::string> names;
  ibv_device** list = made(ibv_get_device_list(nullptr), "a device list");
  for (ibv_device** device = list; *device; ++device) {
    names.emplace_back(ibv_get_device_name(*device));
  }
  ibv_free_device_list(list);
  return names;
}

ibv_context* open_device(const std::string& name) {
  ibv_context* context = nullptr;
  ibv_device** list = made(ibv_get_device_list(nullptr), "a device list");
  for (ibv_device** device = list; *device; ++device) {
    if (name == ibv_get_device_name(*device)) context = ibv_open_device(*device);
  }
  ibv_free_device_list(list);
  return made(context, "a context");
}

End::End(const std::string& device, Depths depths)
    : memory(map_within_4_gib(2 * half)),
      asked(depths),
      context(open_device(device)),
      domain(made(ibv_alloc_pd(context), "a protection domain")),
      region(made(ibv_reg_mr(domain, memory.data(), memory.size(), int{IBV_ACCESS_LOCAL_WRITE}),
                  "a region")),
      queue(made(ibv_create_cq(context, depths.completions, nullptr, nullptr, 0),
                 "a completion queue")),
      pair(made(create_pair(), "a queue pair")) {
  for (std::uint32_t index = 0; index < half; ++index) {
    outgoing()[index] = static_cast<std::byte>(index % 251);
  }
  succeed(move_to(IBV_QPS_INIT), "INIT");
}

void End::destroy_pair() {
  if (pair) ibv_destroy_qp(std::exchange(pair, nullptr));
}

void End::release() {
  destroy_pair();
  if (queue) ibv_destroy_cq(std::exchange(queue, nullptr));
  if (region) ibv_dereg_mr(std::exchange(region, nullptr));
  if (domain) ibv_dealloc_pd(std::exchange(domain, nullptr));
  if (context) ibv_close_device(std::exchange(context, nullptr));
}

ibv_qp* End::create_pair(ibv_qp_type type) const {
  ibv_qp_init_attr wanted = {};
  wanted.send_cq = wanted.recv_cq = queue;
  wanted.cap = {asked.frames, asked.frames, 1, 1, 0};
  wanted.qp_type = type;
  return ibv_create_qp(domain, &wanted);
}

int End::move_to(ibv_qp_state state) const {
  ibv_qp_attr change = {};
  change.qp_state = state;
  change.port_num = 1;
  int mask = IBV_QP_STATE;
  if (state == IBV_QPS_INIT) mask |= IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
  if (state == IBV_QPS_RTS) mask |= IBV_QP_SQ_PSN;
  return ibv_modify_qp(pair, &change, mask);
}

int End::move_to_rtr(const Address& peer, int gid_index) const {
  ibv_qp_attr change = {};
  change.qp_state = IBV_QPS_RTR;
  change.path_mtu = IBV_MTU_4096;
  change.dest_qp_num = peer.number;
  change.ah_attr.port_num = 1;
  change.ah_attr.is_global = 1;
  change.ah_attr.grh.dgid = peer.gid;
  change.ah_attr.grh.sgid_index = gid_index;
  return ibv_modify_qp(
      pair, &change, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN);
}

int End::post(ibv_send_wr work) const {
  ibv_send_wr* refused = nullptr;
  return ibv_post_send(pair, &work, &refused);
}

int End::post(ibv_recv_wr work) const {
  ibv_recv_wr* refused = nullptr;
  return ibv_post_recv(pair, &work, &refused);
}

void End::connect(const Address& peer, int gid_index) const {
  succeed(move_to_rtr(peer, gid_index), "RTR");
  succeed(move_to(IBV_QPS_RTS), "RTS");
}

void End::send(std::uint32_t bytes, std::uint32_t offset) const {
  ibv_sge source = buffer(bytes, offset);
  succeed(post(send_of(source)), "a send");
}

void End::receive(std::uint32_t bytes, std::uint32_t offset) const {
  ibv_sge target = buffer(bytes, half + offset);
  succeed(post(receive_of(target)), "a receive");
}

Address End::address(int gid_index) const {
  Address own = {{}, pair->qp_num};
  succeed(ibv_query_gid(context, 1, gid_index, &own.gid), "ibv_query_gid");
  return own;
}

ibv_port_attr End::port() const {
  ibv_port_attr attributes = {};
  succeed(ibv_query_port(context, 1, &attributes), "ibv_query_port");
  return attributes;
}

ibv_sge End::buffer(std::uint32_t bytes, std::uint32_t offset) const {
  return {reinterpret_cast<std::uintptr_t>(memory.data()) + offset, bytes, region->lkey};
}

std::vector<ibv_wc> End::poll() const {
  std::vector<ibv_wc> completions;
  for (ibv_wc next = {}; ibv_poll_cq(queue, 1, &next) == 1;) completions.push_back(next);
  return completions;
}

ibv_wc End::wait() const {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  ibv_wc completion = {};
  while (ibv_poll_cq(queue, 1, &completion) == 0) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("nothing completes");
  }
  return completion;
}

ibv_send_wr send_of(ibv_sge& buffer) {
  ibv_send_wr work = {};
  work.wr_id = buffer.addr;
  work.sg_list = &buffer;
  work.num_sge = 1;
  work.opcode = IBV_WR_SEND;
  work.send_flags = IBV_SEND_SIGNALED;
  return work;
}

ibv_recv_wr receive_of(ibv_sge& buffer) { return {buffer.addr, nullptr, &buffer, 1}; }

Link::Link(const Cluster& cluster, int cable, Depths depths)
    : a(cluster.spec().cables[cable].devices[0], depths),
      b(cluster.spec().cables[cable].devices[1], depths) {}

void Link::connect() const {
  a.connect(b.address());
  b.connect(a.address());
}

bool carries(const End& from, const End& to, std::uint32_t bytes) {
  to.receive(bytes);
  from.send(bytes);
  from.poll();
  const std::vector<ibv_wc> arrived = to.poll();
  return arrived.size() == 1 && arrived[0].status == IBV_WC_SUCCESS &&
         arrived[0].byte_len == bytes &&
         std::equal(from.outgoing(), from.outgoing() + bytes, to.incoming());
}

std::string Entered::broken() const {
  std::string names;
  for (const Violation& violation : violations()) {
    if (!names.empty()) names += ' ';
    names += name_of(violation.rule);
  }
  return names;
}

}  // namespace boltccl::sim::test
