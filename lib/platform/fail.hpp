#pragma once

#include <boltccl/error.hpp>

#include <fmt/core.h>

#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

namespace boltccl {

template <class... Args>
Error make_error(boltccl_result_t code, fmt::format_string<Args...> format, Args&&... args) {
  return {code, fmt::format(format, std::forward<Args>(args)...)};
}

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(boltccl_result_t code,
                                                 fmt::format_string<Args...> format,
                                                 Args&&... args) {
  throw make_error(code, format, std::forward<Args>(args)...);
}

// For a system call that has just failed: `action` completes "cannot ...".
[[noreturn, gnu::cold]] inline void fail_system(std::string_view action, int number = errno) {
  fail(BOLTCCL_SYSTEM_ERROR, "cannot {}: {}", action, std::generic_category().message(number));
}

}  // namespace boltccl
