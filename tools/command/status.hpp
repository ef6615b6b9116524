#pragma once

#include <utility>

#include "platform/fail.hpp"

namespace boltccl::command {

inline constexpr int exit_sound = 0;
inline constexpr int exit_fault = 1;
inline constexpr int exit_usage = 2;

// Ends the command with exit_usage.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  fail(BOLTCCL_INVALID_ARGUMENT, format, std::forward<Args>(args)...);
}

inline int exit_status_of(const Error& error) {
  const bool usage =
      error.code() == BOLTCCL_INVALID_ARGUMENT || error.code() == BOLTCCL_INVALID_SETTING;
  return usage ? exit_usage : exit_fault;
}

}  // namespace boltccl::command
