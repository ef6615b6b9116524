// Inside the library a failure is a boltccl::Error. The function that the program called turns it
// into the end of the job.
#pragma once

#include <fmt/core.h>

#include <boltccl/error.hpp>

#include <utility>

namespace boltccl::mpi {

template <class... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(fmt::format_string<Arguments...> format,
                                                   Arguments... arguments) {
  throw Error(BOLTCCL_INVALID_ARGUMENT, fmt::format(format, std::move(arguments)...));
}

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_last_error(boltccl_result_t result) {
  throw Error(result, boltccl_last_error());
}

inline void check(boltccl_result_t result) {
  if (result != BOLTCCL_SUCCESS) [[unlikely]]
    throw_last_error(result);
}

template <class T>
T& given(T* pointer, const char* name) {
  if (pointer == nullptr) [[unlikely]]
    refuse("the pointer to {} is null", name);
  return *pointer;
}

}  // namespace boltccl::mpi
