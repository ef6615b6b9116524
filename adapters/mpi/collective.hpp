// What the collectives share. Those that do not reduce move bytes, whatever their datatypes.
#pragma once

#include "mpi/entry.hpp"
#include "mpi/request.hpp"

#define BOLTCCL_UNWRAPPED(...) __VA_ARGS__

// Begins the one body of a collective's blocking and immediate forms, which sees a Collective named
// `call`. `names` repeats the parameters' names; the communicator and the request are left out.
#define BOLTCCL_COLLECTIVE(blocking, immediate, names, ...)                                    \
  [[gnu::always_inline]] inline void run_##blocking(const Collective&, __VA_ARGS__);           \
  BOLTCCL_EXPORT(int, blocking, __VA_ARGS__, const Comm* comm) {                               \
    return guard_in_job(__func__,                                                              \
                        [&] { run_##blocking(Collective(comm), BOLTCCL_UNWRAPPED names); });   \
  }                                                                                            \
  BOLTCCL_EXPORT(int, immediate, __VA_ARGS__, const Comm* comm, Handle** handle) {             \
    return guard_in_job(                                                                       \
        __func__, [&] { run_##blocking(Collective(comm, handle), BOLTCCL_UNWRAPPED names); }); \
  }                                                                                            \
  inline void run_##blocking(const Collective& call, __VA_ARGS__)

namespace boltccl::mpi {

class Collective {
 public:
  explicit Collective(const Comm* comm) : group_(group_of(comm)) {}
  Collective(const Comm* comm, Handle** handle)
      : group_(group_of(comm)), request_(&Request::issue(group_, handle)) {}

  [[nodiscard]] int rank() const { return group_->rank(); }
  [[nodiscard]] int size() const { return group_->size(); }

  [[nodiscard]] Reduction reduction(const Datatype* type, const Op* op) const {
    const bool is_idle = group_.use_count() == (request_ == nullptr ? 1 : 2);
    return group_->reductions().find(committed(type), checked(op), is_idle);
  }

  // Calls boltccl, with the communicator and the request after `arguments`.
  void run(auto function, auto... arguments) const {
    check(function(arguments..., group_->handle(), request_ ? &request_->pending : nullptr));
  }

  void afterwards(const Move& move) const {
    if (request_ == nullptr) return move.run();
    request_->move = move;
  }

 private:
  const std::shared_ptr<Group>& group_;
  Request* request_ = nullptr;
};

// The buffer for this rank's block alone. In place it is `block`, which lies in the larger buffer.
template <class Void>
Void* own_block(Void* buffer, int count, const Datatype* type, const std::byte* block,
                std::size_t block_bytes) {
  if (is_in_place(buffer)) return const_cast<std::byte*>(block);
  if (const std::size_t bytes = bytes_in(count, type); bytes != block_bytes) [[unlikely]] {
    refuse(
        "the counts and types disagree: this rank's block has {} bytes by one pair, and {} by "
        "the other",
        bytes, block_bytes);
  }
  return buffer;
}

}  // namespace boltccl::mpi
