#include "api/handles.hpp"

namespace boltccl::api {
namespace {

constexpr std::size_t most_spare_requests = 1024;

void complete(boltccl_request_t& handle, boltccl_status_t* status) {
  std::unique_ptr<boltccl_request> request(std::exchange(handle, nullptr));
  report(request->state, status);
  RequestPool::give_back(std::move(request));
}

void complete_and_call_back(void* owner) {
  auto* handle = static_cast<boltccl_request*>(owner);
  const boltccl_done_fn function = handle->when_done;
  void* const context = handle->context;
  boltccl_status_t status{};
  const boltccl_result_t result = guard("boltccl_when_done", [&] { complete(handle, &status); });
  function(result, &status, context);
}

void try_to_complete(boltccl_request_t* request, double seconds, int* done,
                     boltccl_status_t* status) {
  given(done, "done") = 0;
  const Seconds limit = checked_wait(seconds);
  boltccl_request_t& handle = given(request, "request");
  if (handle != nullptr && !handle->state.done()) {
    const boltccl_comm& comm = *handle->comm;
    if (limit > Seconds::zero()) {
      comm.node().wait(comm.engine(), handle->state, limit, false);
    } else {
      comm.node().help();
    }
    if (!handle->state.done()) return;
  }
  *done = 1;
  if (handle != nullptr) complete(handle, status);
}

}  // namespace

std::unique_ptr<boltccl_request> RequestPool::take(boltccl_comm& comm) {
  std::unique_ptr<boltccl_request> request;
  if (const std::lock_guard lock(baton_); !spare_.empty()) {
    request = std::move(spare_.back());
    spare_.pop_back();
  }
  if (!request) request = std::make_unique<boltccl_request>();
  request->state.gate = nullptr;
  request->comm = &comm;
  request->pool = shared_from_this();
  return request;
}

void RequestPool::give_back(std::unique_ptr<boltccl_request> request) {
  const std::shared_ptr<RequestPool> pool = std::move(request->pool);
  const std::lock_guard lock(pool->baton_);
  if (pool->spare_.size() < most_spare_requests) pool->spare_.push_back(std::move(request));
}

}  // namespace boltccl::api

using boltccl::api::given;
using boltccl::api::guard;

boltccl_result_t boltccl_wait(boltccl_request_t* request, boltccl_status_t* status) {
  return guard(__func__, [&] {
    boltccl_request_t& handle = given(request, "request");
    if (handle == nullptr) return;
    if (!handle->state.done()) {
      const boltccl_comm& comm = *handle->comm;
      comm.node().wait(comm.engine(), handle->state, comm.deadline.load(), true);
    }
    boltccl::api::complete(handle, status);
  });
}

boltccl_result_t boltccl_wait_for(boltccl_request_t* request, double seconds, int* done,
                                  boltccl_status_t* status) {
  return guard(__func__, [&] { boltccl::api::try_to_complete(request, seconds, done, status); });
}

boltccl_result_t boltccl_test(boltccl_request_t* request, int* done, boltccl_status_t* status) {
  return guard(__func__, [&] { boltccl::api::try_to_complete(request, 0, done, status); });
}

boltccl_result_t boltccl_when_done(boltccl_request_t* request, boltccl_done_fn function,
                                   void* context) {
  return guard(__func__, [&] {
    given(function, "function");
    boltccl_request* const handle = given(request, "request");
    if (handle == nullptr) {
      const boltccl_status_t status{};
      return function(BOLTCCL_SUCCESS, &status, context);
    }
    handle->when_done = function;
    handle->context = context;
    handle->state.callback = boltccl::api::complete_and_call_back;
    handle->state.owner = handle;
    boltccl::engine::Node* const node = handle->state.done() ? nullptr : &handle->comm->node();
    *request = nullptr;
    if (node == nullptr || !node->call_back(handle->state)) handle->state.callback(handle);
  });
}
