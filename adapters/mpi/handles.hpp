// What MPI's handles point to.
//
// A program may hold its own copy of a predefined object, which the loader fills from ours. So an
// object says what it is, and is never written to or told apart by its address.
#pragma once

#include <boltccl/boltccl.h>

#include <array>
#include <memory>
#include <optional>

#include "mpi/abi.hpp"
#include "mpi/errors.hpp"

namespace boltccl::mpi {

// The first word of every object. The values are unlikely ones, so that a stray handle is refused.
enum class Mark : std::uint32_t {
  none = 0xB017CC00,
  world,
  self,
  made_comm,
  datatype,
  op,
  request,
  null_request,
  fatal_handler,
};

struct Handle {
  Mark mark = Mark::none;
};

inline Mark mark_of(const Handle* handle) { return handle == nullptr ? Mark::none : handle->mark; }

enum class Operation : std::uint8_t {
  sum,
  prod,
  min,
  max,
  land,
  lor,
  lxor,
  band,
  bor,
  bxor,
  minloc,
  maxloc,
  user,
};

// How one operation reduces one C type: by a kernel of boltccl's, by a loop of ours, or not at all.
// All zeros must mean the last: GCC 12 drops other defaults from a partly assigned constant array.
struct Method {
  std::optional<boltccl_op_t> kernel;
  boltccl_reduce_fn loop = nullptr;
};

// A C type.
struct Element {
  boltccl_type_t type = -1;  // if boltccl has it
  std::array<Method, static_cast<std::size_t>(Operation::user) + 1> methods{};

  [[nodiscard]] constexpr const Method& method(Operation operation) const {
    return methods[static_cast<std::size_t>(operation)];
  }
};

// A run of elements.
struct Datatype : Handle {
  const char* name = "";
  const Element* element = nullptr;
  std::size_t elements = 1;
  std::size_t extent = 0;
  std::size_t size = 0;  // the extent less any padding
  bool is_made = false;
  bool is_committed = true;
};

struct MadeDatatype : Datatype {
  std::shared_ptr<MadeDatatype> handle_share;  // until MPI_Type_free; a reduction may hold another
};

// Sets right[i] = left[i] OP right[i].
using UserFunction = void (*)(void* left, void* right, int* count, const Datatype** type);

inline void apply(UserFunction function, void* left, void* right, int count, const Datatype* type) {
  function(left, right, &count, &type);
}

struct Op : Handle {
  const char* name = "";
  Operation operation = Operation::user;
  UserFunction function = nullptr;
  bool commutes = true;
};

struct Comm : Handle {};

// A handle that the program made and freed may point anywhere, so not every bad one is caught.
inline const Datatype& checked(const Datatype* type) {
  if (mark_of(type) != Mark::datatype) [[unlikely]]
    refuse("a datatype is null, or is not one of C's");
  return *type;
}

inline const Op& checked(const Op* op) {
  if (mark_of(op) != Mark::op) [[unlikely]]
    refuse("the operation is null, or is not one that reduces");
  return *op;
}

inline const Datatype& committed(const Datatype* type) {
  if (!checked(type).is_committed) [[unlikely]]
    refuse("a datatype has not been through MPI_Type_commit");
  return *type;
}

// `count` times `unit`.
inline std::size_t scaled(int count, std::size_t unit) {
  std::size_t product = 0;
  if (count < 0 || __builtin_mul_overflow(static_cast<std::size_t>(count), unit, &product))
      [[unlikely]] {
    refuse("a count is {}, which is {}", count, count < 0 ? "negative" : "too large for its type");
  }
  return product;
}

inline std::size_t bytes_in(int count, const Datatype* type) {
  return scaled(count, committed(type).extent);
}

inline bool is_in_place(const void* buffer) {
  return reinterpret_cast<std::uintptr_t>(buffer) == in_place_address;
}

// For an argument that must be real memory.
template <class Void>
auto* memory(Void* buffer) {
  if (is_in_place(buffer)) [[unlikely]]
    refuse("MPI_IN_PLACE is not allowed for this buffer on this rank");
  using Byte = std::conditional_t<std::is_const_v<Void>, const std::byte, std::byte>;
  return static_cast<Byte*>(buffer);
}

// The addresses by which the program knows these.
Handle* null_comm();
Handle* null_datatype();
Handle* null_op();
Handle* null_request();

}  // namespace boltccl::mpi
