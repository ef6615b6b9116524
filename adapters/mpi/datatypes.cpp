// Making, freeing and asking about datatypes and operations.
#include <climits>

#include "mpi/entry.hpp"

namespace boltccl::mpi {
namespace {

Handle* repeated(int count, const Datatype& old, bool is_committed) {
  auto made = std::make_shared<MadeDatatype>();
  static_cast<Datatype&>(*made) = {{Mark::datatype},
                                   "",
                                   old.element,
                                   scaled(count, old.elements),
                                   scaled(count, old.extent),
                                   scaled(count, old.size),
                                   true,
                                   is_committed};
  made->handle_share = made;
  return made.get();
}

// Null for a predefined one.
MadeDatatype* made_datatype(Handle** handle) {
  auto* type = static_cast<Datatype*>(given(handle, "the datatype"));
  return checked(type).is_made ? static_cast<MadeDatatype*>(type) : nullptr;
}

}  // namespace

BOLTCCL_EXPORT(int, MPI_Type_contiguous, int count, const Datatype* old, Handle** type) {
  return guard(__func__,
               [&] { given(type, "the new datatype") = repeated(count, checked(old), false); });
}

BOLTCCL_EXPORT(int, MPI_Type_dup, const Datatype* old, Handle** type) {
  return guard(__func__, [&] {
    given(type, "the new datatype") = repeated(1, checked(old), checked(old).is_committed);
  });
}

BOLTCCL_EXPORT(int, MPI_Type_commit, Handle** type) {
  return guard(__func__, [&] {
    if (MadeDatatype* made = made_datatype(type)) made->is_committed = true;
  });
}

BOLTCCL_EXPORT(int, MPI_Type_free, Handle** type) {
  return guard(__func__, [&] {
    MadeDatatype* made = made_datatype(type);
    if (made == nullptr) refuse("a predefined datatype cannot be freed");
    const auto last_look = std::move(made->handle_share);
    *type = null_datatype();
  });
}

BOLTCCL_EXPORT(int, MPI_Type_size, const Datatype* type, int* size) {
  return guard(__func__, [&] {
    const std::size_t bytes = checked(type).size;
    given(size, "the size") = bytes > INT_MAX ? undefined : static_cast<int>(bytes);
  });
}

BOLTCCL_EXPORT(int, MPI_Type_size_x, const Datatype* type, Count* size) {
  return guard(__func__, [&] { given(size, "the size") = static_cast<Count>(checked(type).size); });
}

BOLTCCL_EXPORT(int, MPI_Type_get_extent, const Datatype* type, Aint* lower_bound, Aint* extent) {
  return guard(__func__, [&] {
    given(lower_bound, "the lower bound") = 0;
    given(extent, "the extent") = static_cast<Aint>(checked(type).extent);
  });
}

BOLTCCL_EXPORT(int, MPI_Type_get_name, const Datatype* type, char* name, int* length) {
  return guard(__func__, [&] { write_text(checked(type).name, name, max_object_name, length); });
}

BOLTCCL_EXPORT(int, MPI_Op_create, UserFunction function, int commutes, Handle** op) {
  return guard(__func__, [&] {
    given(function, "the function");
    Handle*& slot = given(op, "the operation");
    slot = new Op{{Mark::op}, "", Operation::user, function, commutes != 0};
  });
}

BOLTCCL_EXPORT(int, MPI_Op_free, Handle** op) {
  return guard(__func__, [&] {
    const Op& made = checked(static_cast<const Op*>(given(op, "the operation")));
    if (made.operation != Operation::user)
      refuse("{} is predefined, and cannot be freed", made.name);
    delete &made;
    *op = null_op();
  });
}

BOLTCCL_EXPORT(int, MPI_Op_commutative, const Op* op, int* commutes) {
  return guard(__func__, [&] { given(commutes, "the flag") = checked(op).commutes ? 1 : 0; });
}

}  // namespace boltccl::mpi
