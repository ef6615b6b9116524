#include "ucx/worker.hpp"

#include <cstdio>
#include <sstream>

#include "platform/fail.hpp"
#include "ucx/manners.hpp"

namespace boltccl::ucx {
namespace {

ucp_context_h open_context() {
  ucp_config_t* config = nullptr;
  check(ucp_config_read(nullptr, nullptr, &config), "read the UCX_ variables");
  const std::unique_ptr<ucp_config_t, decltype(&ucp_config_release)> owner(config,
                                                                           ucp_config_release);
  // Otherwise endpoints that report a peer's failure may not use shared memory.
  check(ucp_config_modify(config, "MM_ERROR_HANDLING", "y"), "configure shared memory");

  ucp_params_t params{};
  params.field_mask = UCP_PARAM_FIELD_FEATURES;
  params.features = UCP_FEATURE_TAG | UCP_FEATURE_WAKEUP;
  ucp_context_h context = nullptr;
  check(ucp_init(&params, config, &context), "start (see UCX_TLS and UCX_NET_DEVICES)");
  return context;
}

ucp_worker_h open_worker(ucp_context_h context) {
  ucp_worker_params_t params{};
  params.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE;
  params.thread_mode = UCS_THREAD_MODE_SERIALIZED;
  ucp_worker_h worker = nullptr;
  check(ucp_worker_create(context, &params, &worker), "create a worker");
  return worker;
}

}  // namespace

void check(ucs_status_t status, std::string_view action) {
  if (status == UCS_OK) return;
  const std::string complaint = take_complaint();
  fail(BOLTCCL_LINK_FAILED, "UCX cannot {}: {}{}", action, ucs_status_string(status),
       complaint.empty() ? "" : "; it said: " + complaint);
}

// In UCX 1.13 only its report tells, in lines like "# lane[0]: 2:posix/memory.0 md[2]".
std::string lanes_of(ucp_ep_h endpoint) {
  std::string report(16 << 10, '\0');
  FILE* const stream = ::fmemopen(report.data(), report.size(), "w");
  if (stream == nullptr) return {};
  ucp_ep_print_info(endpoint, stream);
  static_cast<void>(std::fclose(stream));

  std::string lanes;
  std::istringstream words(report);
  for (std::string word; words >> word;) {
    if (!word.starts_with("lane[") || !(words >> word)) continue;
    word = word.substr(0, word.rfind('.')).substr(word.find(':') + 1);
    lanes += (lanes.empty() ? "" : ", ") + word;
  }
  return lanes;
}

Worker::Worker()
    : context_(open_context(), ucp_cleanup),
      worker_(open_worker(context_.get()), ucp_worker_destroy) {
  check(ucp_worker_get_efd(get(), &events_), "watch for events");
}

std::vector<std::byte> Worker::address() const {
  ucp_worker_attr_t attributes{};
  attributes.field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS;
  check(ucp_worker_query(get(), &attributes), "tell its address");
  const auto* start = reinterpret_cast<const std::byte*>(attributes.address);
  std::vector<std::byte> address(start, start + attributes.address_length);
  ucp_worker_release_address(get(), attributes.address);
  return address;
}

// UCX refuses while it has events in hand, and old wake-ups count as such.
int Worker::arm() const {
  for (int attempt = 0; attempt < 4; ++attempt) {
    if (ucp_worker_arm(get()) == UCS_OK) return events_;
    progress();
  }
  return -1;
}

}  // namespace boltccl::ucx
