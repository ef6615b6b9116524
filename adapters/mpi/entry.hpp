// How an MPI function is exported, and what surrounds its body.
#pragma once

#include <algorithm>
#include <string_view>

#include "mpi/ending.hpp"
#include "mpi/job.hpp"

#define BOLTCCL_QUOTED(text) #text
#define BOLTCCL_EXPANDED(text) BOLTCCL_QUOTED(text)
#define BOLTCCL_SYMBOL(name) BOLTCCL_EXPANDED(__USER_LABEL_PREFIX__) #name

// Begins the definition of `name`, which profilers also know with a P in front. The assembler makes
// that alias, since Apple's compiler has no attribute for it.
#define BOLTCCL_EXPORT(result, name, ...)                                                      \
  asm(".globl " BOLTCCL_SYMBOL(P##name) "\n.set " BOLTCCL_SYMBOL(P##name) ", " BOLTCCL_SYMBOL( \
      name));                                                                                  \
  extern "C" BOLTCCL_API result name(__VA_ARGS__) /* NOLINT(readability-identifier-naming) */

namespace boltccl::mpi {

// For a function that is allowed at any time. As under MPI's default error handler, it returns only
// if it succeeds.
[[gnu::always_inline]] inline int guard(const char* function, auto body) noexcept {
  try {
    body();
    return success;
  } catch (const std::exception& error) {
    end_job_after(function, error);
  }
}

// For a function that needs the job to be running.
[[gnu::always_inline]] inline int guard_in_job(const char* function, auto body) noexcept {
  return guard(function, [&] {
    const Presence presence;
    presence.check_running();
    body();
  });
}

inline void write_text(std::string_view text, char* buffer, std::size_t room, int* length) {
  text = text.substr(0, room - 1);
  *std::ranges::copy(text, &given(buffer, "the text")).out = '\0';
  given(length, "the length") = static_cast<int>(text.size());
}

}  // namespace boltccl::mpi
