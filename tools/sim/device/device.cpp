#include "sim/device/device.hpp"

#include <fcntl.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <thread>

#include "platform/fail.hpp"
#include "sim/device/queue_pair.hpp"

namespace boltccl::sim {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  if (!value) fail(BOLTCCL_INVALID_SETTING, "{} is not set", name);
  return value;
}

template <class Number>
Number number_in(const char* name, std::string_view text) {
  Number number = 0;
  const char* start = std::to_address(text.begin());
  const char* end = start + text.size();
  const auto [stop, error] = std::from_chars(start, end, number);
  if (error != std::errc() || stop != end) fail(BOLTCCL_INVALID_SETTING, "{} is garbled", name);
  return number;
}

std::shared_ptr<Attachment> attach(int descriptor, std::uint64_t identity) {
  const platform::Descriptor shared(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  if (!shared) fail(BOLTCCL_INVALID_SETTING, "descriptor {} was not inherited", descriptor);
  const platform::Mapping start(shared, sizeof(Header));
  const auto& header = *reinterpret_cast<const Header*>(start.data());
  if (header.identity != identity || header.endpoint_bytes != sizeof(Endpoint)) {
    fail(BOLTCCL_INVALID_SETTING, "descriptor {} is not this cluster, or not of this version",
         descriptor);
  }
  return std::make_shared<Attachment>(shared, header);
}

}  // namespace

std::vector<ibv_device*> Attachment::visible_devices() {
  const std::string_view cluster = variable(cluster_variable);
  const std::size_t colon = cluster.find(':');
  const auto descriptor = number_in<int>(cluster_variable, cluster.substr(0, colon));
  const auto identity = number_in<std::uint64_t>(cluster_variable, cluster.substr(colon + 1));
  const std::string_view host_text = variable(host_variable);
  const int host = host_text == "all" ? all : number_in<int>(host_variable, host_text);

  static std::mutex mutex;
  static std::shared_ptr<Attachment> current;
  const std::scoped_lock lock(mutex);
  if (!current || current->state_.header().identity != identity) {
    current = attach(descriptor, identity);
  }
  std::vector<ibv_device*> visible;
  for (Device& device : current->devices_) {
    const Port& port = *device.port;
    if (matches(host, port.host) && !port.has(FaultKind::no_devices)) visible.push_back(&device);
  }
  return visible;
}

Attachment::Attachment(const platform::Descriptor& shared, const Header& header)
    : state_(shared, header.ports, header.profile), devices_(header.ports) {
  for (Port& port : state_.ports()) {
    Device& device = devices_[port.index];
    // rdma-core's enumerations cannot hold Apple's value.
    std::memcpy(&device.node_type, &thunderbolt, sizeof(thunderbolt));
    std::memcpy(&device.transport_type, &thunderbolt, sizeof(thunderbolt));
    std::ranges::copy(port.name, device.name);
    device.attachment = this;
    device.port = &port;
  }
}

ibv_gid gid_of(const Port& port, int index) {
  const int ipv4_index = port.has(FaultKind::ipv4_at_index_2) ? 2 : 1;
  const auto cable = static_cast<std::uint8_t>(port.index / 2);
  const auto end = static_cast<std::uint8_t>(1 + port.index % 2);
  if (index == ipv4_index) {
    if (port.has(FaultKind::no_ipv4)) return {};
    return {{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 127, 84, cable, end}};
  }
  if (index > 2) return {};
  const std::uint8_t from_mac = index == 0 ? 0xff : 0;
  return {{0xfe, 0x80, 0, 0, 0, 0, 0, 0, 2, 0, 0, from_mac, 0xfe, 84, cable, end}};
}

Context::Context(Device& opened, Slot held)
    : ibv_context{},
      attachment(opened.attachment->shared_from_this()),
      state(attachment->state()),
      header(state.header()),
      port(*opened.port),
      slot(std::move(held)),
      cuts_when_opened(port.cuts) {
  device = &opened;
  cmd_fd = -1;
  async_fd = -1;
  num_comp_vectors = 1;
}

void Context::report(Rule rule, const std::string& detail) const {
  const std::string message = fmt::format("simulated device {} of host {}: rule {} is broken: {}",
                                          port.name.data(), port.host, name_of(rule), detail);
  if (const std::uint32_t place = header.violations++; place < header.records.size()) {
    Record& record = header.records[place];
    record.rule = rule;
    message.copy(record.message.data(), record.message.size() - 1);
    record.written = true;
  }
  std::fprintf(stderr, "boltccl: %s\n", message.c_str());
  if (header.abort_on_violation) std::abort();
}

// A program that has drained its queue pairs and seen nothing amiss cannot know of a loss.
void Context::check_release(const char* call) const {
  const bool is_stranded = std::ranges::any_of(
      queue_pairs, [](const QueuePair* pair) { return pair->has_work() && pair->is_lost(); });
  if (saw_loss || is_stranded) {
    violate(Rule::release_after_loss, "{} after the cable or the peer was lost can hang the kernel",
            call);
  }
}

void Turn::wait(Activity activity, Activity other) {
  if (activity == Activity::posting && other == Activity::posting) {
    context_.violate(Rule::concurrent_calls, "two threads post or poll at once");
  } else if (std::min(activity, other) == Activity::posting && activity != other) {
    context_.violate(Rule::destroy_during_post,
                     "a queue pair is destroyed while another thread posts or polls");
  }
  do {
    std::this_thread::yield();
    other = Activity::none;
  } while (!context_.activity.compare_exchange_weak(other, activity, std::memory_order_acquire));
}

}  // namespace boltccl::sim
