#include "mpi/reductions.hpp"

#include <algorithm>
#include <cstring>

#include "mpi/mlx.hpp"

namespace boltccl::mpi {
namespace {

constexpr std::size_t largest_item = 16 << 10;  // boltccl's limit for a user operation
constexpr std::size_t most_reductions_kept = 256;

}  // namespace

// MPI's function leaves its result in the right operand, and boltccl wants it in the left.
void Reductions::call_user(void* accumulated, const void* next, std::size_t bytes,
                           boltccl_type_t /*type*/, void* made) {
  const Made& self = *static_cast<const Made*>(made);
  const std::size_t extent = self.type->extent;
  const std::size_t batch = largest_item / extent * extent;
  alignas(64) std::array<std::byte, largest_item> scratch;
  for (std::size_t start = 0; start < bytes; start += batch) {
    const std::size_t length = std::min(batch, bytes - start);
    std::byte* left = static_cast<std::byte*>(accumulated) + start;
    const std::byte* right = static_cast<const std::byte*>(next) + start;
    const auto count = static_cast<int>(length / extent);
    if (self.op.commutes) {
      apply(self.op.function, const_cast<std::byte*>(right), left, count, self.type);
    } else {
      std::memcpy(scratch.data(), right, length);
      apply(self.op.function, left, scratch.data(), count, self.type);
      std::memcpy(left, scratch.data(), length);
    }
  }
}

Reduction Reductions::find_made(const Datatype& type, const Op& op, bool is_idle) {
  const boltccl_reduce_fn loop = type.element->method(op.operation).loop;
  const std::uintptr_t function = loop != nullptr ? reinterpret_cast<std::uintptr_t>(loop)
                                                  : reinterpret_cast<std::uintptr_t>(op.function);
  const std::tuple key(&type, function, op.commutes);
  if (const auto found = made_.find(key); found != made_.end()) return found->second.reduction;

  if (function == 0) {
    refuse("{} is not defined for {}", op.name, type.is_made ? "this type's elements" : type.name);
  }
  if (is_idle && made_.size() >= most_reductions_kept) forget_all();
  Made& made = made_[key] = {{}, &type, nullptr, op};
  if (type.is_made) made.type_share = static_cast<const MadeDatatype&>(type).handle_share;
  return made.reduction = make(made);
}

Reduction Reductions::make(Made& made) {
  const Datatype& type = *made.type;
  if (type.extent == 0) return {BOLTCCL_UINT8, BOLTCCL_SUM, 0};
  Reduction reduction{.elements = type.extent};
  if (const boltccl_reduce_fn loop = type.element->method(made.op.operation).loop) {
    check(boltccl_op_create(comm_, loop, nullptr, type.extent / type.elements, &reduction.op));
    return reduction;
  }
  if (const auto kernel = recognize_mlx(type, made.op.function)) return *kernel;
  if (type.extent > largest_item) {
    refuse("the datatype has {} bytes, and a user operation can take at most {}; use a smaller one",
           type.extent, largest_item);
  }
  check(boltccl_op_create(comm_, call_user, &made, type.extent, &reduction.op));
  return reduction;
}

void Reductions::forget_all() {
  for (const auto& [key, made] : made_) {
    if (made.reduction.op >= BOLTCCL_OP_COUNT) check(boltccl_op_destroy(comm_, made.reduction.op));
  }
  made_.clear();
}

}  // namespace boltccl::mpi
