#include "thunderbolt/device.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

#include "platform/rdma.hpp"
#include "thunderbolt/device_table.hpp"
#include "thunderbolt/symptom.hpp"

namespace boltccl::thunderbolt {
namespace {

constexpr std::uint8_t port_number = 1;
constexpr int addressable_gids = 256;
constexpr std::uint16_t discard_port = 9;
// Depths that Macs are known to grant as asked.
constexpr int queue_frames = 1023;
constexpr int completion_entries = 4096;

constexpr std::string_view free_the_device =
    "End other programs that use RDMA on this port; if there are none, replug the cable";
constexpr std::string_view check_the_cable = "Check the cable, then restart the job";

std::string dotted(const platform::Ip& ip) {
  return fmt::format("{}", fmt::join(std::span(ip.bytes).last<4>(), "."));
}

}  // namespace

Device::Device(const Verbs& verbs, std::string name, std::size_t memory_bytes)
    : verbs_(verbs), name_(std::move(name)) {
  device_table::claim(name_);
  try {
    open_context();
    inspect_port();
    allocate(memory_bytes);
  } catch (...) {
    release();
    throw;
  }
}

Device::~Device() { in_service_ ? park() : release(); }

void Device::park() noexcept {
  std::vector<void*> objects = {context_, domain_, region_, completions_};
  objects.insert(objects.end(), queue_pairs_.begin(), queue_pairs_.end());
  device_table::park(name_, std::move(objects), std::move(mapping_));
}

void Device::release() noexcept {
  for (; !queue_pairs_.empty(); queue_pairs_.pop_back()) {
    // The device may yet write to the memory of a queue pair that it would not destroy.
    if (verbs_.destroy_qp(queue_pairs_.back()) != 0) return park();
  }
  if (completions_) verbs_.destroy_cq(completions_);
  if (region_) verbs_.dereg_mr(region_);
  if (domain_) verbs_.dealloc_pd(domain_);
  if (context_) verbs_.close_device(context_);
  device_table::give_back(name_);
}

void Device::open_context() {
  const std::unique_ptr<abi::Device*, void (*)(abi::Device**)> list(verbs_.get_device_list(nullptr),
                                                                    verbs_.free_device_list);
  std::vector<std::string> others;
  for (abi::Device** entry = list.get(); entry && *entry; ++entry) {
    const char* name = verbs_.get_device_name(*entry);
    if (!name) continue;
    if (name == name_) {
      errno = 0;
      context_ = verbs_.open_device(*entry);
      if (!context_) fail_call("open the device", errno, free_the_device);
      return;
    }
    others.emplace_back(name);
  }
  if (others.empty()) {
    fail(BOLTCCL_LINK_FAILED,
         "this host has no RDMA devices. On a Mac with Thunderbolt 5, run `rdma_ctl enable` in "
         "Recovery and restart; older Macs can use BOLTCCL_TRANSPORT=tcp");
  }
  fail(BOLTCCL_LINK_FAILED,
       "there is no such device; this host has {}. Names can change at a restart or replug, so "
       "write the hostfile again",
       fmt::join(others, ", "));
}

void Device::inspect_port() {
  if (const int error = verbs_.query_port(context_, port_number, &port_)) {
    fail_call("query the port", error, check_the_cable);
  }
  if (port_.state != abi::port_active) {
    fail(BOLTCCL_LINK_FAILED,
         "the port is down. Check that a Thunderbolt 5 cable joins the two ports, and that "
         "`rdma_ctl status` says enabled on both hosts");
  }
  abi::DeviceAttr device = {};
  if (const int error = verbs_.query_device(context_, &device)) {
    fail_call("query the device", error, check_the_cable);
  }
  limits_ = {device.max_qp, device.max_cq, device.max_pd, device.max_mr, device.max_qp_wr};
  completion_entries_ = std::min(device.max_cqe, completion_entries);

  // The table has holes. Past the first address, the first hole ends the search, to save calls.
  for (int index = 0; index < std::min(port_.gid_tbl_len, addressable_gids); ++index) {
    abi::Gid gid = {};
    const bool found = verbs_.query_gid(context_, port_number, index, &gid) == 0;
    const platform::Ip ip = found ? platform::Ip{gid.raw} : platform::Ip{};
    if (ip.is_v4()) gids_.push_back({ip, static_cast<std::uint8_t>(index)});
    if (ip == platform::Ip{} && !gids_.empty()) break;
  }
  if (gids_.empty()) {
    fail(BOLTCCL_LINK_FAILED,
         "the port has no IPv4 address. Give each end of the cable one on the port itself, not on "
         "the Thunderbolt Bridge: `boltccl setup`, or `sudo ifconfig {} inet ADDRESS netmask "
         "255.255.255.252`",
         name_.starts_with("rdma_") ? name_.substr(5) : "INTERFACE");
  }
}

void Device::allocate(std::size_t memory_bytes) {
  const std::size_t bytes = platform::round_up(memory_bytes, platform::page_bytes());
  mapping_ = platform::Mapping(2 * bytes);
  mapping_.keep_from_children();
  const auto start = reinterpret_cast<std::uintptr_t>(mapping_.data());
  memory_ = {mapping_.data() + offset_within_4_gib(start, bytes), bytes};
  std::ranges::fill(memory_, std::byte{0});  // so that the pages exist before the device maps them

  errno = 0;
  domain_ = verbs_.alloc_pd(context_);
  if (!domain_) fail_call("allocate a protection domain", errno, free_the_device);
  // Reports differ on which access flags Apple's driver wants.
  for (const int access : {abi::access_all, abi::access_local_write}) {
    if (!region_) region_ = verbs_.reg_mr(domain_, memory_.data(), memory_.size(), access);
  }
  if (!region_) {
    fail_call("register memory", errno,
              "End other programs that use RDMA on this port; on Linux, raise `ulimit -l`");
  }
  completions_ = verbs_.create_cq(context_, completion_entries_, nullptr, nullptr, 0);
  if (!completions_) fail_call("create a completion queue", errno, free_the_device);
}

std::vector<platform::Ip> Device::addresses() const {
  std::vector<platform::Ip> addresses(gids_.size());
  std::ranges::transform(gids_, addresses.begin(), &Gid::ip);
  return addresses;
}

abi::Qp* Device::create_queue_pair(std::size_t frames) {
  const auto asked = static_cast<std::uint32_t>(std::min(queue_frames, limits_.queue_frames));
  abi::QpInitAttr request = {};
  request.send_cq = completions_;
  request.recv_cq = completions_;
  request.cap = {asked, asked, 1, 1, 0};
  request.qp_type = abi::unreliable_connection;
  errno = 0;
  abi::Qp* queue_pair = verbs_.create_qp(domain_, &request);
  if (!queue_pair) {
    const int error = errno;
    if (native_error(error) != EBUSY) fail_call("create a queue pair", error, free_the_device);
    fail(BOLTCCL_LINK_FAILED, "its queue pairs are used up (it reports {}). {}",
         limits_.queue_pairs, free_the_device);
  }
  queue_pairs_.push_back(queue_pair);

  // Providers differ in where they report what they granted, and leave the other places zero.
  abi::QpAttr now = {};
  abi::QpInitAttr at_creation = {};
  verbs_.query_qp(queue_pair, &now, abi::mask_capacity, &at_creation);
  std::uint32_t depth = asked;
  for (const abi::QpCap& cap : {request.cap, now.cap, at_creation.cap}) {
    if (cap.max_send_wr == 0) continue;
    depth = std::min({depth, cap.max_send_wr, cap.max_recv_wr});
  }
  if (depth < frames || static_cast<std::size_t>(completion_entries_) < 4 * frames) {
    destroy_queue_pair(queue_pair);
    fail(BOLTCCL_LINK_FAILED,
         "its queues hold {} frames and {} completions, too few for {} frames. Use "
         "BOLTCCL_TRANSPORT=tcp with this device",
         depth, completion_entries_, frames);
  }
  return queue_pair;
}

void Device::destroy_queue_pair(abi::Qp* queue_pair) {
  if (const int error = verbs_.destroy_qp(queue_pair))
    fail_call("destroy a queue pair", error, free_the_device);
  std::erase(queue_pairs_, queue_pair);
}

void Device::prepare(const Route& route) {
  // Several ports may have one address, so the device's namesake comes first.
  std::vector<platform::InterfaceAddress> addresses = platform::interface_addresses();
  std::ranges::partition(addresses, [&](const auto& each) { return name_ == "rdma_" + each.name; });
  for (const platform::InterfaceAddress& address : addresses) {
    if (address.ip != route.own) continue;
    platform::prime_neighbour(address.name, platform::Address(route.peer, discard_port));
    // An interface that denies a carrier while the port is active does not report it at all.
    if (platform::has_carrier(address.name)) interface_ = address.name;
    return;
  }
}

void Device::connect(abi::Qp* queue_pair, const Route& route, std::uint32_t peer_queue_pair) {
  abi::QpAttr init = {};
  init.qp_state = abi::state_init;
  init.port_num = port_number;
  if (const int error = verbs_.modify_qp(queue_pair, &init, abi::mask_init)) {
    fail_call("initialise a queue pair", error, free_the_device);
  }

  abi::QpAttr receiving = {};
  receiving.qp_state = abi::state_ready_to_receive;
  receiving.path_mtu = route.mtu;
  receiving.rq_psn = route.first_packet;
  receiving.dest_qp_num = peer_queue_pair;
  receiving.ah_attr.dlid = route.peer_lid;
  receiving.ah_attr.port_num = port_number;
  receiving.ah_attr.is_global = 1;
  receiving.ah_attr.grh.hop_limit = 1;
  receiving.ah_attr.grh.dgid.raw = route.peer.bytes;
  receiving.ah_attr.grh.sgid_index = std::ranges::find(gids_, route.own, &Gid::ip)->index;
  if (const int error = verbs_.modify_qp(queue_pair, &receiving, abi::mask_ready_to_receive)) {
    const int cause = native_error(error);
    std::string_view fix =
        "The cable's ends may be crossed: check that it joins these two devices, that their "
        "addresses share a subnet of their own, and that the Thunderbolt Bridge is off";
    if (cause == EINVAL) fix = "Check that the port keeps its IPv4 address, and start again";
    if (cause == EBUSY || cause == ENOMEM) fix = free_the_device;
    fail(BOLTCCL_SYMPTOM_UNREACHABLE, "cannot reach {} from {}{}. {}", dotted(route.peer),
         dotted(route.own), explain(error), fix);
  }

  abi::QpAttr sending = {};
  sending.qp_state = abi::state_ready_to_send;
  sending.sq_psn = route.first_packet;
  if (const int error = verbs_.modify_qp(queue_pair, &sending, abi::mask_ready_to_send)) {
    fail_call("start a queue pair", error, check_the_cable);
  }
}

void Device::post(abi::Qp* queue_pair, abi::SendWr* list) const {
  abi::SendWr* refused = nullptr;
  platform::device_barrier();
  if (const int error = context_->post_send(queue_pair, list, &refused)) {
    fail_call("post a send", error, check_the_cable);
  }
}

void Device::post(abi::Qp* queue_pair, abi::RecvWr* list) const {
  abi::RecvWr* refused = nullptr;
  platform::device_barrier();
  if (const int error = context_->post_recv(queue_pair, list, &refused)) {
    fail_call("post a receive", error, check_the_cable);
  }
}

std::span<const abi::Wc> Device::poll(std::span<abi::Wc> room) const {
  const int count = context_->poll_cq(completions_, static_cast<int>(room.size()), room.data());
  if (count < 0) fail_call("poll for completions", count, check_the_cable);
  if (count > 0) platform::device_barrier();
  return room.first(count);
}

bool Device::is_plugged_in() const {
  // The interface is asked by preference, since that keeps clear of a driver in trouble.
  if (!interface_.empty()) return platform::has_carrier(interface_);
  abi::PortAttr port = {};
  return verbs_.query_port(context_, port_number, &port) == 0 && port.state == abi::port_active;
}

// Apple's device speaks Darwin's numbers wherever it runs, and posts negate them.
int Device::native_error(int number) const {
  number = std::abs(number);
  if (port_.link_layer != abi::link_layer_thunderbolt) return number;
  switch (number) {
    case 60: return ETIMEDOUT;
    case 65: return EHOSTUNREACH;
    case 96: return ENODATA;
    case 102: return EOPNOTSUPP;
    default: return number;
  }
}

std::string Device::explain(int number) const {
  if (number == 0) return {};
  return fmt::format(" (error {}: {})", std::abs(number),
                     std::generic_category().message(native_error(number)));
}

void Device::fail_call(const char* action, int number, std::string_view fix) const {
  fail(BOLTCCL_LINK_FAILED, "cannot {}{}. {}", action, explain(number), fix);
}

}  // namespace boltccl::thunderbolt
