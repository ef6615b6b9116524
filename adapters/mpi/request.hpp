#pragma once

#include <cstring>

#include "mpi/group.hpp"

namespace boltccl::mpi {

// What remains to be done when boltccl has finished a call.
struct Move {
  void* to = nullptr;
  const void* from = nullptr;
  std::size_t bytes = 0;

  void run() const {
    if (bytes != 0) std::memmove(to, from, bytes);
  }
};

inline Status status_of(const boltccl_status_t& message) {
  return {.source = message.source, .tag = message.tag, .bytes = message.bytes};
}

inline void report(const Status& outcome, Status* status) {
  if (status != nullptr) *status = outcome;
}

struct Request : Handle {
  explicit Request(std::shared_ptr<Group> share) : Handle{Mark::request}, group(std::move(share)) {}

  // Makes a request that the program knows as `*handle`, and then owns.
  static Request& issue(std::shared_ptr<Group> share, Handle** handle) {
    Handle*& slot = given(handle, "the request");
    auto* request = new Request(std::move(share));
    slot = request;
    return *request;
  }

  void wait();
  bool test(double seconds = 0);

  std::shared_ptr<Group> group;
  boltccl_request_t pending = nullptr;
  bool receives = false;
  Move move;
  Status status;

 private:
  void finish(const boltccl_status_t& message);
};

// Waits for those that MPI_Request_free left running.
void complete_freed_requests();

}  // namespace boltccl::mpi
