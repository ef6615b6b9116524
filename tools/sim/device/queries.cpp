// The exported verbs that list and describe devices.
#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <exception>

#include "sim/device/device.hpp"

#undef ibv_query_port

using namespace boltccl::sim;

extern "C" {

BOLTCCL_SIM_VERB ibv_device** ibv_get_device_list(int* num_devices) {
  if (num_devices) *num_devices = 0;
  try {
    const std::vector<ibv_device*> visible = Attachment::visible_devices();
    auto** list = new ibv_device*[visible.size() + 1]();
    std::ranges::copy(visible, list);
    if (num_devices) *num_devices = static_cast<int>(visible.size());
    return list;
  } catch (const std::exception& error) {
    std::fprintf(stderr,
                 "boltccl: the simulated device finds no cluster: %s; start the program with "
                 "`boltccl run --simulate`\n",
                 error.what());
    errno = darwin::invalid;
    return nullptr;
  }
}

BOLTCCL_SIM_VERB void ibv_free_device_list(ibv_device** list) { delete[] list; }

BOLTCCL_SIM_VERB const char* ibv_get_device_name(ibv_device* device) { return device->name; }

BOLTCCL_SIM_VERB decltype(ibv_device_attr::node_guid) ibv_get_device_guid(ibv_device* device) {
  return gid_of(*static_cast<Device*>(device)->port, 0).global.interface_id;
}

BOLTCCL_SIM_VERB int ibv_query_device(ibv_context* context, ibv_device_attr* device_attr) {
  const Limits limits = limits_of(context_of(context).header.profile);
  ibv_device_attr& device = *device_attr = {};
  device.node_guid = device.sys_image_guid = ibv_get_device_guid(context->device);
  device.max_mr_size = max_region_bytes;
  device.page_size_cap = boltccl::platform::page_bytes();
  device.max_qp = limits.reported_queue_pairs;
  device.max_qp_wr = max_depth;
  device.max_sge = 1;
  device.max_cq = device.max_pd = limits.reported_domains;
  device.max_cqe = max_completions;
  device.max_mr = Slots::capacity;
  device.max_pkeys = 1;
  device.phys_port_cnt = 1;
  return 0;
}

BOLTCCL_SIM_VERB int ibv_query_port(ibv_context* context, std::uint8_t port_num,
                                    _compat_ibv_port_attr* port_attr) {
  if (port_num != 1) return darwin::invalid;
  Context& owner = context_of(context);
  const bool was_cut = owner.port.cuts != owner.cuts_when_opened;
  const bool is_up = owner.is_port_up();
  if (was_cut && !is_up) owner.saw_loss = true;

  ibv_port_attr port = {};
  port.state = is_up ? IBV_PORT_ACTIVE : IBV_PORT_DOWN;
  port.max_mtu = port.active_mtu = IBV_MTU_4096;
  port.gid_tbl_len = gid_table_length;
  port.max_msg_sz = (max_depth + 1) * frame_bytes;
  port.pkey_tbl_len = 1;
  port.lid = 1 + owner.port.index % 2;
  port.active_width = 4;  // 8X
  port.active_speed = 4;  // 10 Gb/s
  port.link_layer = thunderbolt;
  // Callers of this symbol may have an older and shorter structure.
  std::memcpy(port_attr, &port, offsetof(ibv_port_attr, link_layer) + sizeof(port.link_layer));
  return 0;
}

BOLTCCL_SIM_VERB int ibv_query_gid(ibv_context* context, std::uint8_t port_num, int index,
                                   ibv_gid* gid) {
  if (port_num != 1 || index < 0 || index >= gid_table_length) {
    errno = darwin::invalid;
    return -1;
  }
  *gid = gid_of(context_of(context).port, index);
  return 0;
}

BOLTCCL_SIM_VERB const char* ibv_wc_status_str(ibv_wc_status status) {
  switch (status) {
    case IBV_WC_SUCCESS: return "success";
    case IBV_WC_LOC_LEN_ERR: return "local length error";
    case IBV_WC_LOC_PROT_ERR: return "local protection error";
    default: return "unknown";
  }
}

}  // extern "C"
