// What the C ABI's handles point to.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "api/guard.hpp"
#include "bootstrap/startup.hpp"

namespace boltccl::api {

// Finished requests, kept for the next calls. It outlives its communicator while any is unfinished.
class RequestPool : public std::enable_shared_from_this<RequestPool> {
 public:
  std::unique_ptr<boltccl_request> take(boltccl_comm& comm);
  static void give_back(std::unique_ptr<boltccl_request> request);

 private:
  engine::Baton baton_;
  std::vector<std::unique_ptr<boltccl_request>> spare_;
};

// Throws unless `seconds` makes sense as a time to wait.
inline Seconds checked_wait(double seconds) {
  if (!(seconds >= 0))
    fail(BOLTCCL_INVALID_ARGUMENT, "seconds is {}, but must be 0 or more", seconds);
  return Seconds(std::min(seconds, 1e9));
}

// A call this long is worth waking the progress thread for.
inline constexpr std::size_t long_call_bytes = 128 << 10;

}  // namespace boltccl::api

// NOLINTBEGIN(readability-identifier-naming): these have the C ABI's names.
struct boltccl_comm {
  explicit boltccl_comm(boltccl::bootstrap::Membership joined)
      : membership(std::move(joined)),
        rank(membership.communicator->group().rank),
        size(membership.communicator->group().size()),
        rank_order(membership.settings->rank_order),
        compression(membership.settings->compression) {
    for (boltccl_type_t type = 0; type < BOLTCCL_TYPE_COUNT; ++type) {
      for (boltccl_op_t op = 0; op < BOLTCCL_OP_COUNT; ++op) {
        folds.at(type).at(op) = boltccl::kernels::find_fold(type, op);
      }
    }
  }

  [[nodiscard]] boltccl::engine::Node& node() const {
    if (membership.node->is_disowned()) [[unlikely]] {
      boltccl::fail(BOLTCCL_INVALID_ARGUMENT,
                    "a forked child cannot use its parent's communicator");
    }
    return *membership.node;
  }
  [[nodiscard]] boltccl::engine::Communicator& engine() const { return *membership.communicator; }

  boltccl::bootstrap::Membership membership;
  int rank;
  int size;
  bool rank_order;
  boltccl_compression_t compression;
  std::atomic<boltccl::Seconds> deadline{};
  std::array<std::array<boltccl::kernels::Fold, BOLTCCL_OP_COUNT>, BOLTCCL_TYPE_COUNT> folds{};
  std::shared_ptr<boltccl::api::RequestPool> requests =
      std::make_shared<boltccl::api::RequestPool>();

  std::optional<boltccl_gate_t> next_gate;

  std::mutex mutex;  // for the rest
  std::map<boltccl_op_t, boltccl::engine::UserOp> user_ops;
  std::uint32_t ops_created = 0;
  std::string description;
};

struct boltccl_request {
  boltccl::engine::Request state;
  boltccl::engine::CollectivePart collective;
  boltccl::engine::SendPart send;
  boltccl::engine::ReceivePart receive;
  std::vector<boltccl::collectives::Block> input_blocks;
  std::vector<boltccl::collectives::Block> output_blocks;
  boltccl_gate_t gate{};
  boltccl_done_fn when_done = nullptr;
  void* context = nullptr;

  boltccl_comm* comm = nullptr;  // may have been destroyed once the state is done
  std::shared_ptr<boltccl::api::RequestPool> pool;
};
// NOLINTEND(readability-identifier-naming)

namespace boltccl::api {

// Hands over the outcome of a request that is done.
inline void report(const engine::Request& state, boltccl_status_t* status) {
  if (status != nullptr) *status = state.status;
  if (state.error) [[unlikely]]
    throw Error(*state.error);
}

void run_as(engine::Request& state, boltccl_comm& comm, boltccl_status_t* status, auto&... parts) {
  comm.node().run(comm.engine(), state, comm.deadline.load(std::memory_order_relaxed), parts...);
  report(state, status);
}

void run_blocking(boltccl_comm& comm, boltccl_status_t* status, auto&... parts) {
  engine::Request state;
  run_as(state, comm, status, parts...);
}

// `parts` lie in `request`.
boltccl_request* run_in_background(std::unique_ptr<boltccl_request> request, std::size_t bytes,
                                   auto&... parts) {
  const boltccl_comm& comm = *request->comm;
  comm.node().start(comm.engine(), request->state, bytes >= long_call_bytes, parts...);
  return request.release();
}

}  // namespace boltccl::api
