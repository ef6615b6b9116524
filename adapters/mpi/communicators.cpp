// Making, freeing and asking about communicators.
#include <unistd.h>

#include <vector>

#include "mpi/entry.hpp"

namespace boltccl::mpi {
namespace {

using HostName = std::array<char, max_processor_name>;

HostName host_name() {
  HostName name{};
  if (::gethostname(name.data(), name.size() - 1) != 0) refuse("this host has no name");
  return name;
}

void split(const Group& group, int color, int key, Handle** handle) {
  given(handle, "the new communicator") = null_comm();
  if (color < 0 && color != undefined) {
    refuse("the color is {}, but must be MPI_UNDEFINED, or 0 or more", color);
  }
  boltccl_comm_t part = nullptr;
  check(boltccl_comm_split(group.handle(), color == undefined ? BOLTCCL_NO_COLOR : color, key,
                           &part));
  if (part != nullptr) *handle = new MadeComm{{{Mark::made_comm}}, std::make_shared<Group>(part)};
}

int first_rank_on_this_host(const Group& group) {
  const HostName own = host_name();
  std::vector<HostName> names(group.size());
  check(boltccl_all_gather(own.data(), names.data(), own.size(), BOLTCCL_UINT8, group.handle(),
                           nullptr));
  return static_cast<int>(std::ranges::find(names, own) - names.begin());
}

}  // namespace

BOLTCCL_EXPORT(int, MPI_Get_processor_name, char* name, int* length) {
  return guard(__func__, [&] { write_text(host_name().data(), name, max_processor_name, length); });
}

BOLTCCL_EXPORT(int, MPI_Comm_rank, const Comm* comm, int* rank) {
  return guard_in_job(__func__, [&] { given(rank, "the rank") = group_of(comm)->rank(); });
}

BOLTCCL_EXPORT(int, MPI_Comm_size, const Comm* comm, int* size) {
  return guard_in_job(__func__, [&] { given(size, "the size") = group_of(comm)->size(); });
}

BOLTCCL_EXPORT(int, MPI_Comm_test_inter, const Comm* comm, int* is_inter) {
  return guard_in_job(__func__, [&] {
    group_of(comm);
    given(is_inter, "the flag") = 0;
  });
}

BOLTCCL_EXPORT(int, MPI_Comm_dup, const Comm* comm, Handle** copy) {
  return guard_in_job(__func__, [&] { split(*group_of(comm), 0, 0, copy); });
}

BOLTCCL_EXPORT(int, MPI_Comm_split, const Comm* comm, int color, int key, Handle** part) {
  return guard_in_job(__func__, [&] { split(*group_of(comm), color, key, part); });
}

BOLTCCL_EXPORT(int, MPI_Comm_split_type, const Comm* comm, int kind, int key,
               const Handle* /*hints*/, Handle** part) {
  return guard_in_job(__func__, [&] {
    if (kind != comm_type_shared && kind != undefined) {
      refuse("the type is {}, but must be MPI_COMM_TYPE_SHARED or MPI_UNDEFINED", kind);
    }
    const int host = first_rank_on_this_host(*group_of(comm));
    split(*group_of(comm), kind == undefined ? undefined : host, key, part);
  });
}

// Allowed after MPI_Finalize, which has closed the group, for the sake of static destructors.
BOLTCCL_EXPORT(int, MPI_Comm_free, Handle** comm) {
  return guard(__func__, [&] {
    const Presence presence;
    if (phase != Phase::finalized) presence.check_running();
    if (mark_of(given(comm, "the communicator")) != Mark::made_comm) {
      refuse("the communicator is null or predefined, and cannot be freed");
    }
    const std::unique_ptr<MadeComm> made(static_cast<MadeComm*>(std::exchange(*comm, null_comm())));
    Group::release(made->group);
  });
}

BOLTCCL_EXPORT(int, MPI_Comm_set_errhandler, const Comm* comm, const Handle* handler) {
  return guard_in_job(__func__, [&] {
    group_of(comm);
    if (mark_of(handler) != Mark::fatal_handler) {
      refuse("every error ends the job here, so the handler must be MPI_ERRORS_ARE_FATAL");
    }
  });
}

}  // namespace boltccl::mpi
