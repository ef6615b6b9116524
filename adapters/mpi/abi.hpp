// The constants and layouts of Open MPI 4 and 5. tests/mpi compares them with the real mpi.h.
#pragma once

#include <cstddef>
#include <cstdint>

namespace boltccl::mpi {

inline constexpr int success = 0;
inline constexpr int any_source = -1;
inline constexpr int any_tag = -1;
inline constexpr int proc_null = -2;
inline constexpr int undefined = -32766;
inline constexpr std::uintptr_t in_place_address = 1;

inline constexpr int thread_single = 0;
inline constexpr int thread_multiple = 3;
inline constexpr int comm_type_shared = 0;

// The room that callers give for texts, with the final zero.
inline constexpr std::size_t max_object_name = 64;
inline constexpr std::size_t max_processor_name = 256;
inline constexpr std::size_t max_library_version = 256;

using Aint = std::ptrdiff_t;
using Offset = long long;
using Count = long long;

struct Status {
  int source = any_source;
  int tag = any_tag;
  int error = success;
  int cancelled = 0;
  std::size_t bytes = 0;
};

}  // namespace boltccl::mpi
