#include "mpi/group.hpp"

#include <mutex>
#include <set>

namespace boltccl::mpi {
namespace {

struct OpenGroups {
  std::mutex mutex;
  std::set<Group*> members;
};

// Never destroyed, since a static destructor may call MPI.
OpenGroups& open_groups() {
  static auto* const groups = new OpenGroups;
  return *groups;
}

}  // namespace

Group::Group(boltccl_comm_t owned) : handle_(owned), reductions_(owned) {
  check(boltccl_comm_rank(handle_, &rank_));
  check(boltccl_comm_size(handle_, &size_));
  const std::lock_guard lock(open_groups().mutex);
  open_groups().members.insert(this);
}

Group::~Group() { close(); }

boltccl_result_t Group::close() {
  {
    const std::lock_guard lock(open_groups().mutex);
    open_groups().members.erase(this);
  }
  return boltccl_comm_destroy(std::exchange(handle_, nullptr));
}

void Group::abort_all() {
  const std::lock_guard lock(open_groups().mutex);
  for (const Group* group : open_groups().members) boltccl_comm_abort(group->handle_);
}

boltccl_result_t Group::close_all() {
  std::unique_lock lock(open_groups().mutex);
  const std::set<Group*> groups = open_groups().members;
  lock.unlock();
  boltccl_result_t failure = BOLTCCL_SUCCESS;
  for (Group* group : groups) {
    if (const boltccl_result_t result = group->close()) failure = result;
  }
  return failure;
}

}  // namespace boltccl::mpi
