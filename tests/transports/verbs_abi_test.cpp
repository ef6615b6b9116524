// Compares our declarations of the verbs ABI with the system's header, Apple's or rdma-core's.
#include "thunderbolt/verbs_abi.hpp"

#include "support/catch.hpp"

#if __has_include(<infiniband/verbs.h>)
#include <infiniband/verbs.h>

namespace ours = boltccl::thunderbolt::abi;

#define SAME_FIELD(mine, theirs, field)                                   \
  static_assert(offsetof(ours::mine, field) == offsetof(theirs, field) && \
                sizeof(ours::mine::field) == sizeof(theirs::field))

// NOLINTBEGIN(bugprone-sizeof-expression): some of the fields are pointers
SAME_FIELD(Mr, ibv_mr, lkey);
SAME_FIELD(Qp, ibv_qp, qp_num);
SAME_FIELD(DeviceAttr, ibv_device_attr, max_qp);
SAME_FIELD(DeviceAttr, ibv_device_attr, max_qp_wr);
SAME_FIELD(DeviceAttr, ibv_device_attr, max_cq);
SAME_FIELD(DeviceAttr, ibv_device_attr, max_cqe);
SAME_FIELD(DeviceAttr, ibv_device_attr, max_mr);
SAME_FIELD(DeviceAttr, ibv_device_attr, max_pd);
SAME_FIELD(PortAttr, ibv_port_attr, state);
SAME_FIELD(PortAttr, ibv_port_attr, active_mtu);
SAME_FIELD(PortAttr, ibv_port_attr, gid_tbl_len);
SAME_FIELD(PortAttr, ibv_port_attr, lid);
SAME_FIELD(PortAttr, ibv_port_attr, link_layer);
SAME_FIELD(QpCap, ibv_qp_cap, max_send_wr);
SAME_FIELD(QpCap, ibv_qp_cap, max_recv_wr);
SAME_FIELD(QpCap, ibv_qp_cap, max_send_sge);
SAME_FIELD(QpCap, ibv_qp_cap, max_recv_sge);
SAME_FIELD(QpInitAttr, ibv_qp_init_attr, send_cq);
SAME_FIELD(QpInitAttr, ibv_qp_init_attr, recv_cq);
SAME_FIELD(QpInitAttr, ibv_qp_init_attr, cap);
SAME_FIELD(QpInitAttr, ibv_qp_init_attr, qp_type);
SAME_FIELD(GlobalRoute, ibv_global_route, dgid);
SAME_FIELD(GlobalRoute, ibv_global_route, sgid_index);
SAME_FIELD(GlobalRoute, ibv_global_route, hop_limit);
SAME_FIELD(AhAttr, ibv_ah_attr, grh);
SAME_FIELD(AhAttr, ibv_ah_attr, dlid);
SAME_FIELD(AhAttr, ibv_ah_attr, is_global);
SAME_FIELD(AhAttr, ibv_ah_attr, port_num);
SAME_FIELD(QpAttr, ibv_qp_attr, qp_state);
SAME_FIELD(QpAttr, ibv_qp_attr, path_mtu);
SAME_FIELD(QpAttr, ibv_qp_attr, rq_psn);
SAME_FIELD(QpAttr, ibv_qp_attr, sq_psn);
SAME_FIELD(QpAttr, ibv_qp_attr, dest_qp_num);
SAME_FIELD(QpAttr, ibv_qp_attr, cap);
SAME_FIELD(QpAttr, ibv_qp_attr, ah_attr);
SAME_FIELD(QpAttr, ibv_qp_attr, port_num);
SAME_FIELD(Sge, ibv_sge, addr);
SAME_FIELD(Sge, ibv_sge, length);
SAME_FIELD(Sge, ibv_sge, lkey);
SAME_FIELD(RecvWr, ibv_recv_wr, wr_id);
SAME_FIELD(RecvWr, ibv_recv_wr, next);
SAME_FIELD(RecvWr, ibv_recv_wr, sg_list);
SAME_FIELD(RecvWr, ibv_recv_wr, num_sge);
SAME_FIELD(SendWr, ibv_send_wr, wr_id);
SAME_FIELD(SendWr, ibv_send_wr, next);
SAME_FIELD(SendWr, ibv_send_wr, sg_list);
SAME_FIELD(SendWr, ibv_send_wr, num_sge);
SAME_FIELD(SendWr, ibv_send_wr, opcode);
SAME_FIELD(SendWr, ibv_send_wr, send_flags);
SAME_FIELD(Wc, ibv_wc, wr_id);
SAME_FIELD(Wc, ibv_wc, status);
SAME_FIELD(Wc, ibv_wc, byte_len);
// NOLINTEND(bugprone-sizeof-expression)

TEST_CASE("our verbs structures and constants are the header's") {
  CHECK(sizeof(ours::Sge) == sizeof(ibv_sge));
  CHECK(sizeof(ours::Wc) == sizeof(ibv_wc));
  CHECK(sizeof(ours::SendWr) == sizeof(ibv_send_wr));
  CHECK(sizeof(ours::RecvWr) == sizeof(ibv_recv_wr));
  CHECK(sizeof(ours::QpAttr) == sizeof(ibv_qp_attr));
  CHECK(sizeof(ours::QpInitAttr) == sizeof(ibv_qp_init_attr));
  CHECK(sizeof(ours::PortAttr) >= sizeof(ibv_port_attr));
  CHECK(sizeof(ours::DeviceAttr) >= sizeof(ibv_device_attr));
  CHECK(offsetof(ours::Context, poll_cq) == offsetof(ibv_context, ops.poll_cq));
  CHECK(offsetof(ours::Context, post_send) == offsetof(ibv_context, ops.post_send));
  CHECK(offsetof(ours::Context, post_recv) == offsetof(ibv_context, ops.post_recv));

  CHECK(ours::port_active == IBV_PORT_ACTIVE);
  CHECK(ours::access_local_write == IBV_ACCESS_LOCAL_WRITE);
  CHECK(ours::access_all ==
        (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ));
  CHECK(ours::unreliable_connection == IBV_QPT_UC);
  CHECK(ours::opcode_send == IBV_WR_SEND);
  CHECK(ours::send_signaled == IBV_SEND_SIGNALED);
  CHECK(ours::state_init == IBV_QPS_INIT);
  CHECK(ours::state_ready_to_receive == IBV_QPS_RTR);
  CHECK(ours::state_ready_to_send == IBV_QPS_RTS);
  CHECK(ours::mask_init == (IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
  CHECK(ours::mask_ready_to_receive ==
        (IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN));
  CHECK(ours::mask_ready_to_send == (IBV_QP_STATE | IBV_QP_SQ_PSN));
  CHECK(ours::mask_capacity == IBV_QP_CAP);
}

#else

TEST_CASE("our verbs structures and constants are the header's") {
  WARN("skipped: this system has no <infiniband/verbs.h>");
}

#endif
