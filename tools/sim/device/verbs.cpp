// The exported verbs that create, change and release objects.
#include <algorithm>
#include <cerrno>

#include "sim/device/queue_pair.hpp"
#include "sim/device/wire.hpp"

#undef ibv_reg_mr

using namespace boltccl::sim;

namespace {

std::nullptr_t refuse(int error) {
  errno = error;
  return nullptr;
}

template <class WorkRequest>
int post(ibv_qp* pair, WorkRequest* list, WorkRequest** refused) {
  const Turn turn(context_of(pair->context), Activity::posting);
  return static_cast<QueuePair*>(pair)->post(list, refused);
}

int poll_queue(ibv_cq* handle, int entries, ibv_wc* completions) {
  if (entries < 0) return -darwin::invalid;
  Context& context = context_of(handle->context);
  const auto& queue = *static_cast<CompletionQueue*>(handle);
  const std::span room(completions, entries);
  std::size_t filled = 0;
  {
    const Turn turn(context, Activity::posting);
    for (QueuePair* pair : queue.users) filled += pair->poll(queue, room.subspan(filled));
  }
  share_core(context.header, filled > 0);
  return static_cast<int>(filled);
}

bool breaks_region_rule(const Context& context, std::uintptr_t start, std::size_t bytes) {
  return (start % boltccl::platform::page_bytes() != 0 &&
          context.violate(Rule::region_alignment, "a region starts at {:#x}, within a page",
                          start)) ||
         ((bytes < frame_bytes || bytes > max_region_bytes) &&
          context.violate(Rule::region_size, "a region has {} bytes, not {} to {}", bytes,
                          frame_bytes, max_region_bytes)) ||
         (start >> 32 != (start + bytes - 1) >> 32 &&
          context.violate(Rule::region_boundary,
                          "the {} bytes at {:#x} cross a multiple of 4 GiB, so receives would land "
                          "elsewhere",
                          bytes, start));
}

}  // namespace

extern "C" {

BOLTCCL_SIM_VERB ibv_context* ibv_open_device(ibv_device* device) {
  auto& opened = *static_cast<Device*>(device);
  Slot slot(opened.port->contexts.claim(Slots::capacity));
  if (!slot) return refuse(darwin::busy);
  auto* context = new Context(opened, std::move(slot));
  context->ops.post_send = post<ibv_send_wr>;
  context->ops.post_recv = post<ibv_recv_wr>;
  context->ops.poll_cq = poll_queue;
  context->ops.req_notify_cq = [](ibv_cq*, int) { return darwin::not_supported; };
  return context;
}

BOLTCCL_SIM_VERB int ibv_close_device(ibv_context* context) {
  Context& closed = context_of(context);
  closed.check_release("ibv_close_device");
  if (closed.children > 0) {
    errno = darwin::busy;
    return -1;
  }
  delete &closed;
  return 0;
}

BOLTCCL_SIM_VERB ibv_pd* ibv_alloc_pd(ibv_context* context) {
  Context& owner = context_of(context);
  const Turn turn(owner, Activity::managing);
  if (!owner.is_port_up()) return refuse(0);  // Apple's errno says nothing here
  Slot slot(owner.port.protection_domains.claim(limits_of(owner.header.profile).domains));
  if (!slot) return refuse(darwin::busy);
  auto* domain = new Domain{{}, std::move(slot)};
  domain->context = context;
  ++owner.children;
  return domain;
}

BOLTCCL_SIM_VERB int ibv_dealloc_pd(ibv_pd* pd) {
  Context& owner = context_of(pd->context);
  const Turn turn(owner, Activity::managing);
  owner.check_release("ibv_dealloc_pd");
  auto* domain = static_cast<Domain*>(pd);
  if (domain->users > 0) return darwin::busy;
  --owner.children;
  delete domain;
  return 0;
}

BOLTCCL_SIM_VERB ibv_mr* ibv_reg_mr(ibv_pd* pd, void* addr, std::size_t length, int access) {
  Context& owner = context_of(pd->context);
  const Turn turn(owner, Activity::managing);
  if (breaks_region_rule(owner, reinterpret_cast<std::uintptr_t>(addr), length) || !addr ||
      length == 0) {
    return refuse(darwin::invalid);
  }
  Slot slot(owner.port.memory_regions.claim(Slots::capacity));
  if (!slot) return refuse(darwin::no_memory);
  auto* region = new Region{{}, std::move(slot), (access & IBV_ACCESS_LOCAL_WRITE) != 0};
  const auto place = std::ranges::find(owner.regions, nullptr) - owner.regions.begin();
  owner.regions[place] = region;
  region->context = pd->context;
  region->pd = pd;
  region->addr = addr;
  region->length = length;
  region->lkey = ++owner.regions_registered * Slots::capacity + place;
  ++static_cast<Domain*>(pd)->users;
  return region;
}

BOLTCCL_SIM_VERB ibv_mr* ibv_reg_mr_iova2(ibv_pd* pd, void* addr, std::size_t length,
                                          std::uint64_t iova, unsigned access) {
  if (iova != reinterpret_cast<std::uintptr_t>(addr)) return refuse(darwin::not_supported);
  return ibv_reg_mr(pd, addr, length, static_cast<int>(access));
}

BOLTCCL_SIM_VERB int ibv_dereg_mr(ibv_mr* mr) {
  Context& owner = context_of(mr->context);
  const Turn turn(owner, Activity::managing);
  owner.check_release("ibv_dereg_mr");
  auto* region = static_cast<Region*>(mr);
  if (std::ranges::any_of(owner.queue_pairs,
                          [&](QueuePair* pair) { return pair->uses(*region); })) {
    owner.violate(Rule::destroy_with_work, "a region is deregistered with work posted in it");
  }
  owner.regions[region->lkey % Slots::capacity] = nullptr;
  --static_cast<Domain*>(region->pd)->users;
  delete region;
  return 0;
}

BOLTCCL_SIM_VERB ibv_cq* ibv_create_cq(ibv_context* context, int cqe, void* cq_context,
                                       ibv_comp_channel* channel, int comp_vector) {
  Context& owner = context_of(context);
  const Turn turn(owner, Activity::managing);
  if (cqe < 1 || cqe > max_completions || channel || comp_vector != 0) {
    return refuse(darwin::invalid);
  }
  Slot slot(owner.port.completion_queues.claim(limits_of(owner.header.profile).domains));
  if (!slot || !owner.is_port_up()) return refuse(darwin::busy);
  auto* queue = new CompletionQueue{{}, std::move(slot), {}};
  queue->context = context;
  queue->cq_context = cq_context;
  queue->cqe = cqe;
  ++owner.children;
  return queue;
}

BOLTCCL_SIM_VERB int ibv_destroy_cq(ibv_cq* cq) {
  Context& owner = context_of(cq->context);
  const Turn turn(owner, Activity::managing);
  owner.check_release("ibv_destroy_cq");
  auto* queue = static_cast<CompletionQueue*>(cq);
  if (!queue->users.empty()) return darwin::busy;
  --owner.children;
  delete queue;
  return 0;
}

BOLTCCL_SIM_VERB ibv_comp_channel* ibv_create_comp_channel(ibv_context* /*context*/) {
  return refuse(darwin::not_supported);
}

BOLTCCL_SIM_VERB ibv_qp* ibv_create_qp(ibv_pd* pd, ibv_qp_init_attr* qp_init_attr) {
  const Turn turn(context_of(pd->context), Activity::managing);
  return QueuePair::create(*static_cast<Domain*>(pd), *qp_init_attr);
}

BOLTCCL_SIM_VERB int ibv_modify_qp(ibv_qp* qp, ibv_qp_attr* attr, int attr_mask) {
  const Turn turn(context_of(qp->context), Activity::managing);
  return static_cast<QueuePair*>(qp)->modify(*attr, attr_mask);
}

BOLTCCL_SIM_VERB int ibv_query_qp(ibv_qp* qp, ibv_qp_attr* attr, int /*attr_mask*/,
                                  ibv_qp_init_attr* init_attr) {
  const Turn turn(context_of(qp->context), Activity::managing);
  *attr = static_cast<QueuePair*>(qp)->attributes();
  *init_attr = {};
  init_attr->qp_context = qp->qp_context;
  init_attr->send_cq = qp->send_cq;
  init_attr->recv_cq = qp->recv_cq;
  init_attr->cap = attr->cap;
  init_attr->qp_type = qp->qp_type;
  return 0;
}

BOLTCCL_SIM_VERB int ibv_destroy_qp(ibv_qp* qp) {
  Context& owner = context_of(qp->context);
  const Turn turn(owner, Activity::destroying);
  owner.check_release("ibv_destroy_qp");
  auto* pair = static_cast<QueuePair*>(qp);
  if (pair->has_work() && pair->is_proven() && !pair->is_lost()) {
    owner.violate(Rule::destroy_with_work,
                  "destroying a working queue pair with requests posted can panic the kernel");
  }
  delete pair;
  return 0;
}

}  // extern "C"
