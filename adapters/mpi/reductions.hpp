// Turns a datatype and an operation of MPI into those of boltccl.
#pragma once

#include <map>
#include <tuple>

#include "mpi/handles.hpp"

namespace boltccl::mpi {

struct Reduction {
  boltccl_type_t type = BOLTCCL_UINT8;
  boltccl_op_t op = 0;
  std::size_t elements = 0;  // in one item of the datatype
};

// Of one communicator. MPI allows one thread at a time in its collectives, so there is no lock.
class Reductions {
 public:
  explicit Reductions(boltccl_comm_t comm) : comm_(comm) {}

  // `is_idle` says that no request of the communicator is pending.
  Reduction find(const Datatype& type, const Op& op, bool is_idle) {
    if (const auto& kernel = type.element->method(op.operation).kernel) [[likely]]
      return {type.element->type, *kernel, type.elements};
    return find_made(type, op, is_idle);
  }

 private:
  // It holds all that it needs, since the program may free its handles while a call is pending.
  struct Made {
    Reduction reduction;
    const Datatype* type;
    std::shared_ptr<MadeDatatype> type_share;
    Op op;
  };

  static void call_user(void* accumulated, const void* next, std::size_t bytes, boltccl_type_t type,
                        void* made);

  Reduction find_made(const Datatype& type, const Op& op, bool is_idle);
  Reduction make(Made& made);
  void forget_all();

  boltccl_comm_t comm_;
  std::map<std::tuple<const Datatype*, std::uintptr_t, bool>, Made> made_;
};

}  // namespace boltccl::mpi
