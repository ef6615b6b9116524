#pragma once

#include "mpi/reductions.hpp"

namespace boltccl::mpi {

// A boltccl communicator. Its MPI handle and its pending requests share it, since MPI lets a
// program free the first before the others complete.
class Group {
 public:
  explicit Group(boltccl_comm_t owned);
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group();

  // Gives up a share. The last one closes the group, and throws if the ranks turn out to disagree.
  static void release(std::shared_ptr<Group>& share) {
    if (share.use_count() == 1) check(share->close());
    share.reset();
  }

  static void abort_all();
  // Returns a failure, if any close had one.
  static boltccl_result_t close_all();

  [[nodiscard]] boltccl_comm_t handle() const { return handle_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  Reductions& reductions() { return reductions_; }

 private:
  boltccl_result_t close();

  boltccl_comm_t handle_;
  int rank_ = 0;
  int size_ = 0;
  Reductions reductions_;
};

struct MadeComm : Comm {
  std::shared_ptr<Group> group;
};

}  // namespace boltccl::mpi
