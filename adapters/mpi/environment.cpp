// Starting and ending MPI, and the functions that need no communicator.
#include <chrono>
#include <cstdlib>
#include <ctime>

#include "mpi/entry.hpp"

namespace boltccl::mpi {

BOLTCCL_EXPORT(int, MPI_Init, int* /*argc*/, char*** /*argv*/) {
  const void* caller = __builtin_return_address(0);
  return guard(__func__, [&] { start_job(thread_single, caller); });
}

// Every level is met at no cost.
BOLTCCL_EXPORT(int, MPI_Init_thread, int* /*argc*/, char*** /*argv*/, int required, int* provided) {
  const void* caller = __builtin_return_address(0);
  return guard(__func__, [&] {
    if (required < thread_single || required > thread_multiple) {
      refuse("{} is not one of the MPI_THREAD_ levels", required);
    }
    given(provided, "the level") = required;
    start_job(required, caller);
  });
}

BOLTCCL_EXPORT(int, MPI_Finalize, void) { return guard(__func__, finish_job); }

BOLTCCL_EXPORT(int, MPI_Abort, const Comm* /*comm*/, int code) {
  // A status has 8 bits, and a failure must not pass for success.
  const int status = code != 0 && (code & 0xFF) == 0 ? 1 : code & 0xFF;
  end_job(__func__, fmt::format("the program has ended the job with code {}", code), status);
}

BOLTCCL_EXPORT(int, MPI_Initialized, int* flag) {
  return guard(__func__, [&] { given(flag, "the flag") = phase == Phase::unborn ? 0 : 1; });
}

BOLTCCL_EXPORT(int, MPI_Finalized, int* flag) {
  return guard(__func__, [&] { given(flag, "the flag") = phase == Phase::finalized ? 1 : 0; });
}

BOLTCCL_EXPORT(int, MPI_Query_thread, int* level) {
  return guard_in_job(__func__, [&] { given(level, "the level") = job->thread_level; });
}

BOLTCCL_EXPORT(int, MPI_Is_thread_main, int* flag) {
  return guard_in_job(__func__, [&] {
    given(flag, "the flag") = std::this_thread::get_id() == job->main_thread ? 1 : 0;
  });
}

// Of the standard that the functions follow, as Open MPI 4 and 5 say too.
BOLTCCL_EXPORT(int, MPI_Get_version, int* version, int* subversion) {
  return guard(__func__, [&] {
    given(version, "the version") = 3;
    given(subversion, "the subversion") = 1;
  });
}

// MLX looks for the words "Open MPI".
BOLTCCL_EXPORT(int, MPI_Get_library_version, char* text, int* length) {
  return guard(__func__, [&] {
    write_text(fmt::format("boltccl {} (Open MPI ABI subset)", boltccl_version()), text,
               max_library_version, length);
  });
}

// From the first call, so that a double keeps every nanosecond.
BOLTCCL_EXPORT(double, MPI_Wtime, void) {
  static const auto first = std::chrono::steady_clock::now();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - first).count();
}

BOLTCCL_EXPORT(double, MPI_Wtick, void) {
  timespec tick{};
  ::clock_getres(CLOCK_MONOTONIC, &tick);
  return static_cast<double>(tick.tv_sec) + static_cast<double>(tick.tv_nsec) * 1e-9;
}

BOLTCCL_EXPORT(int, MPI_Get_address, const void* location, Aint* address) {
  return guard(__func__, [&] { given(address, "the address") = reinterpret_cast<Aint>(location); });
}

BOLTCCL_EXPORT(int, MPI_Alloc_mem, Aint bytes, const Handle* /*hints*/, void** start) {
  return guard(__func__, [&] {
    void*& slot = given(start, "the result");
    slot = bytes < 0 ? nullptr : std::malloc(std::max<Aint>(bytes, 1));
    if (slot == nullptr) refuse("{} bytes cannot be allocated", bytes);
  });
}

BOLTCCL_EXPORT(int, MPI_Free_mem, void* start) {
  std::free(start);
  return success;
}

}  // namespace boltccl::mpi
