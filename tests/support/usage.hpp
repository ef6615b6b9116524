// What this process is using.
#pragma once

#include <cstddef>
#include <optional>

namespace boltccl::testing {

// Sanitizers multiply memory and time, and bring their own allocator.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define BOLTCCL_SANITIZED 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define BOLTCCL_SANITIZED 1
#endif
#endif
#ifndef BOLTCCL_SANITIZED
#define BOLTCCL_SANITIZED 0
#endif
inline constexpr bool sanitized = BOLTCCL_SANITIZED;

int open_descriptors();
double cpu_seconds();

// These are empty where there is no /proc.
std::optional<std::size_t> running_threads();
// Private and shared, but not code.
std::optional<std::size_t> resident_bytes();
// Of the whole machine.
std::optional<std::size_t> available_bytes();

}  // namespace boltccl::testing
