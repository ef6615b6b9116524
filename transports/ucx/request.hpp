#pragma once

#include <memory>
#include <optional>

#include "ucx/worker.hpp"

namespace boltccl::ucx {

// An operation that UCX has not yet been seen to finish, or none.
class Request {
 public:
  void start(ucs_status_ptr_t result, std::string_view action) {
    if (UCS_PTR_IS_ERR(result)) check(UCS_PTR_STATUS(result), action);
    handle_.reset(result);
  }
  [[nodiscard]] void* get() const { return handle_.get(); }
  [[nodiscard]] ucs_status_t status() const {
    return handle_ ? ucp_request_check_status(get()) : UCS_OK;
  }
  // For a send. Throws if it failed.
  bool sent() {
    const ucs_status_t outcome = status();
    if (outcome == UCS_INPROGRESS) return false;
    handle_.reset();
    check(outcome, "send");
    return true;
  }
  // For a receive. Throws if it failed.
  std::optional<ucp_tag_recv_info_t> received() {
    ucp_tag_recv_info_t message{};
    const ucs_status_t outcome = ucp_tag_recv_request_test(get(), &message);
    if (outcome == UCS_INPROGRESS) return std::nullopt;
    handle_.reset();
    check(outcome, "receive");
    return message;
  }

 private:
  std::unique_ptr<void, decltype(&ucp_request_free)> handle_{nullptr, ucp_request_free};
};

}  // namespace boltccl::ucx
