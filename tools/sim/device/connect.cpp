// The life of a queue pair: creation, the moves from RESET to RTS, and destruction.
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>

#include "sim/device/queue_pair.hpp"

namespace boltccl::sim {
namespace {

constexpr std::uint32_t least_rounded_depth = 1023;
constexpr int init_mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
constexpr int rtr_mask =
    IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
constexpr int rts_mask = IBV_QP_STATE | IBV_QP_SQ_PSN;

Endpoint* claim_endpoint(const Context& context) {
  for (Endpoint& endpoint : context.state.endpoints(context.port)) {
    pid_t owner = endpoint.owner;
    if (is_alive(owner) || is_alive(endpoint.visitor)) continue;
    if (!endpoint.owner.compare_exchange_strong(owner, ::getpid())) continue;
    // A visitor looks at the number after it arrives, so one of the two sees the other.
    endpoint.number = 0;
    if (is_alive(endpoint.visitor)) {
      endpoint.owner = 0;
      continue;
    }
    endpoint.connected_to = 0;
    endpoint.harmed = false;
    endpoint.scheduling = false;
    endpoint.published = endpoint.scheduled = endpoint.offered = endpoint.consumed = 0;
    endpoint.number = ++context.header.last_number;
    return &endpoint;
  }
  return nullptr;
}

Endpoint* visit_endpoint(std::span<Endpoint> endpoints, std::uint32_t number) {
  for (Endpoint& endpoint : endpoints) {
    if (number == 0 || endpoint.number != number) continue;
    pid_t visitor = endpoint.visitor;
    if (is_alive(visitor) || !endpoint.visitor.compare_exchange_strong(visitor, ::getpid())) break;
    if (endpoint.number == number) return &endpoint;
    endpoint.visitor = 0;
  }
  return nullptr;
}

int refusal_of(const ibv_qp_init_attr& wanted, const ibv_context* context) {
  if (wanted.qp_type != IBV_QPT_UC || wanted.srq) return darwin::not_supported;
  for (const ibv_cq* queue : {wanted.send_cq, wanted.recv_cq}) {
    if (!queue || queue->context != context) return darwin::invalid;
  }
  const ibv_qp_cap& cap = wanted.cap;
  const bool fits = std::max(cap.max_send_wr, cap.max_recv_wr) <= max_depth &&
                    std::max(cap.max_send_sge, cap.max_recv_sge) <= 1 && cap.max_inline_data == 0;
  return fits ? 0 : darwin::invalid;
}

bool same_gid(const ibv_gid& a, const ibv_gid& b) { return std::ranges::equal(a.raw, b.raw); }
bool is_link_local(const ibv_gid& gid) { return gid.raw[0] == 0xfe; }

}  // namespace

WorkQueue::WorkQueue(ibv_cq* completions, std::uint32_t depth)
    : completions_(*static_cast<CompletionQueue*>(completions)),
      depth_(depth),
      ring_(std::bit_ceil(depth)) {}

bool WorkQueue::uses(const Region& region) const {
  for (std::uint64_t place = head_; place != tail_; ++place) {
    if (ring_[place % ring_.size()].key == region.lkey) return true;
  }
  return false;
}

QueuePair* QueuePair::create(Domain& domain, ibv_qp_init_attr& wanted) {
  Context& owner = context_of(domain.context);
  if (const int refusal = refusal_of(wanted, &owner)) {
    errno = refusal;
    return nullptr;
  }
  Slot slot(owner.port.queue_pairs.claim(limits_of(owner.header.profile).queue_pairs));
  Endpoint* endpoint = slot ? claim_endpoint(owner) : nullptr;
  if (!endpoint) {
    errno = darwin::busy;
    return nullptr;
  }
  if (owner.header.round_depths) {
    wanted.cap.max_send_wr = std::max(wanted.cap.max_send_wr, least_rounded_depth);
    wanted.cap.max_recv_wr = std::max(wanted.cap.max_recv_wr, least_rounded_depth);
  }
  return new QueuePair(domain, wanted, std::move(slot), *endpoint);
}

QueuePair::QueuePair(Domain& domain, const ibv_qp_init_attr& granted, Slot slot, Endpoint& endpoint)
    : ibv_qp{},
      context_(context_of(domain.context)),
      slot_(std::move(slot)),
      self_(endpoint),
      sends_(granted.send_cq, granted.cap.max_send_wr),
      receives_(granted.recv_cq, granted.cap.max_recv_wr) {
  context = domain.context;
  qp_context = granted.qp_context;
  pd = &domain;
  send_cq = granted.send_cq;
  recv_cq = granted.recv_cq;
  qp_num = endpoint.number;
  state = IBV_QPS_RESET;
  qp_type = IBV_QPT_UC;
  attributes_.cap = granted.cap;

  ++domain.users;
  ++context_.port.queue_pairs_created;
  context_.queue_pairs.push_back(this);
  sends_.completions().users.push_back(this);
  if (recv_cq != send_cq) receives_.completions().users.push_back(this);
}

QueuePair::~QueuePair() {
  for (WorkQueue* queue : {&sends_, &receives_}) {
    while (!queue->empty()) queue->pop();
    std::erase(queue->completions().users, this);
  }
  std::erase(context_.queue_pairs, this);
  --static_cast<Domain*>(pd)->users;
  if (peer_) peer_->visitor = 0;
  self_.number = 0;
  self_.owner = 0;
}

int QueuePair::modify(const ibv_qp_attr& change, int mask) {
  if (!(mask & IBV_QP_STATE)) return darwin::invalid;
  switch (change.qp_state) {
    case IBV_QPS_INIT:
      if (state != IBV_QPS_RESET || mask != init_mask) return darwin::invalid;
      if (change.port_num != 1 || change.pkey_index != 0) return darwin::invalid;
      attributes_.port_num = 1;
      attributes_.qp_access_flags = change.qp_access_flags;
      if (context_.is_strict()) {
        last_usable_key_ = (context_.regions_registered + 1) * Slots::capacity - 1;
      }
      break;
    case IBV_QPS_RTR:
      if (state != IBV_QPS_INIT || mask != rtr_mask || failed_to_connect_) return darwin::invalid;
      if (const int error = connect(change)) {
        failed_to_connect_ = context_.is_strict();
        return error;
      }
      break;
    case IBV_QPS_RTS:
      if (state != IBV_QPS_RTR || mask != rts_mask) return darwin::invalid;
      attributes_.sq_psn = change.sq_psn;
      last_traffic_ = now();
      break;
    case IBV_QPS_ERR: context_.check_release("a move to ERR"); break;
    case IBV_QPS_RESET:
      context_.violate(Rule::reset, "a move to RESET has panicked a Mac; make a new queue pair");
      return darwin::not_supported;
    default: return darwin::invalid;
  }
  state = change.qp_state;
  return 0;
}

int QueuePair::connect(const ibv_qp_attr& change) {
  Port& port = context_.port;
  const ibv_ah_attr& path = change.ah_attr;
  const ibv_gid source = gid_of(port, path.grh.sgid_index);
  if (path.is_global == 0 || path.port_num != 1 || same_gid(source, {}) ||
      same_gid(path.grh.dgid, {}) || is_link_local(source) != is_link_local(path.grh.dgid)) {
    return darwin::invalid;
  }
  cuts_when_connected_ = port.cuts;
  Port& far_port = context_.state.far_end(port);
  const bool is_neighbour = std::ranges::any_of(std::array{0, 1, 2}, [&](int index) {
    return same_gid(gid_of(far_port, index), path.grh.dgid);
  });
  if (!is_neighbour || (context_.state.cable_faults(port) & cutting_faults)) {
    return darwin::timed_out;
  }

  far_port_ = &far_port;
  peer_ = visit_endpoint(context_.state.endpoints(far_port), change.dest_qp_num);
  if (peer_) self_.connected_to = change.dest_qp_num;
  if (port.strikes(FaultKind::dead_queue_pair)) {
    longest_deliverable_ =
        static_cast<std::uint64_t>(port.switch_of(FaultKind::dead_queue_pair).value.load());
  }
  attributes_.ah_attr = path;
  attributes_.path_mtu = change.path_mtu;
  attributes_.dest_qp_num = change.dest_qp_num;
  attributes_.rq_psn = change.rq_psn;
  return 0;
}

ibv_qp_attr QueuePair::attributes() const {
  ibv_qp_attr current = attributes_;
  current.qp_state = current.cur_qp_state = state;
  return current;
}

bool QueuePair::is_lost() const {
  if (is_cut()) return true;
  const pid_t peer_process = peer_ ? peer_->owner.load() : 0;
  return peer_process != 0 && !is_alive(peer_process);
}

bool QueuePair::is_proven() const {
  return reaped_ > 0 && consumed_ > 0 && !self_.harmed && !peer_->harmed;
}

}  // namespace boltccl::sim
