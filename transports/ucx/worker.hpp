#pragma once

#include <ucp/api/ucp.h>

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace boltccl::ucx {

// Throws Error(BOLTCCL_LINK_FAILED) unless `status` is UCS_OK. `action` completes "cannot ...".
void check(ucs_status_t status, std::string_view action);

// The transports and devices that UCX chose, such as "rc_mlx5/mlx5_0:1".
std::string lanes_of(ucp_ep_h endpoint);

// UCX's context and progress engine. All the links of a transport share one, since each worker has
// queues and buffers of its own on every device.
class Worker {
 public:
  Worker();

  // Links may be on different threads. Every use of UCX, and of the calls below, holds this.
  [[nodiscard]] std::unique_lock<std::mutex> lock() { return std::unique_lock(mutex_); }

  [[nodiscard]] ucp_worker_h get() const { return worker_.get(); }
  [[nodiscard]] std::vector<std::byte> address() const;
  void progress() const { ucp_worker_progress(get()); }
  // As Link::arm.
  [[nodiscard]] int arm() const;

  // For memory that abandoned requests may yet touch: it goes only after the worker.
  void keep(std::shared_ptr<void> memory) { kept_.push_back(std::move(memory)); }

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<void>> kept_;
  std::unique_ptr<ucp_context, decltype(&ucp_cleanup)> context_;
  std::unique_ptr<ucp_worker, decltype(&ucp_worker_destroy)> worker_;
  int events_ = -1;
};

}  // namespace boltccl::ucx
