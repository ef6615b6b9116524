// The edge of the C ABI, which no exception crosses.
#pragma once

#include <boltccl/boltccl.h>

#include "platform/fail.hpp"

namespace boltccl::api {

// Keeps the exception in hand for boltccl_last_error, and returns its code.
[[gnu::cold, gnu::noinline]] boltccl_result_t record_failure(const char* function) noexcept;

template <class Action>
boltccl_result_t guard(const char* function, Action action) noexcept {
  try {
    action();
    return BOLTCCL_SUCCESS;
  } catch (...) {
    return record_failure(function);
  }
}

template <class T>
T& given(T* pointer, const char* name) {
  if (pointer == nullptr) [[unlikely]]
    fail(BOLTCCL_INVALID_ARGUMENT, "{} is NULL", name);
  return *pointer;
}

inline void check_size(int size) {
  if (size < 1 || size > BOLTCCL_MAX_RANKS) {
    fail(BOLTCCL_INVALID_ARGUMENT, "size is {}, but must be 1 to {}", size, int{BOLTCCL_MAX_RANKS});
  }
}

inline void check_rank(int rank, int size, const char* name) {
  if (rank < 0 || rank >= size) [[unlikely]] {
    fail(BOLTCCL_INVALID_ARGUMENT, "{} is {}, but the ranks are 0 to {}", name, rank, size - 1);
  }
}

}  // namespace boltccl::api
