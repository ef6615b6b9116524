#pragma once

#include <boltccl/boltccl.h>

#include <cstddef>
#include <cstdint>

#include "kernels/codec.hpp"
#include "kernels/fold.hpp"

namespace boltccl::engine {

struct UserOp {
  static constexpr std::size_t largest_value = 16 << 10;

  boltccl_reduce_fn function = nullptr;
  void* context = nullptr;
  std::size_t width = 1;
};

// How a call folds: by a built-in kernel, or else by the user's function.
struct Reduction {
  kernels::Fold kernel = nullptr;
  UserOp user;
  boltccl_type_t type = 0;

  void fold(const kernels::FoldJob& job) const {
    if (kernel != nullptr) return kernel(job);
    fold_by_user(job);
  }

 private:
  void fold_by_user(const kernels::FoldJob& job) const;
};

// What stands in for the reduction in a compressed call.
struct Coding {
  void (*kernel)(const kernels::CodecJob& job) = nullptr;
  std::size_t elements = 0;
  std::uint8_t element_bytes = 0;
  bool averages = false;
};

}  // namespace boltccl::engine
