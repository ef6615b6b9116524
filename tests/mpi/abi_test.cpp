#include "mpi/abi.hpp"

#include <mpi.h>

#include <type_traits>

#include "support/catch.hpp"

namespace ours = boltccl::mpi;

TEST_CASE("the constants are those of mpi.h") {
  CHECK(ours::success == MPI_SUCCESS);
  CHECK(ours::any_source == MPI_ANY_SOURCE);
  CHECK(ours::any_tag == MPI_ANY_TAG);
  CHECK(ours::proc_null == MPI_PROC_NULL);
  CHECK(ours::undefined == MPI_UNDEFINED);
  CHECK(ours::in_place_address == reinterpret_cast<std::uintptr_t>(MPI_IN_PLACE));
  CHECK(ours::thread_single == MPI_THREAD_SINGLE);
  CHECK(ours::thread_multiple == MPI_THREAD_MULTIPLE);
  CHECK(ours::comm_type_shared == MPI_COMM_TYPE_SHARED);
  CHECK(ours::max_object_name == MPI_MAX_OBJECT_NAME);
  CHECK(ours::max_processor_name == MPI_MAX_PROCESSOR_NAME);
  CHECK(ours::max_library_version == MPI_MAX_LIBRARY_VERSION_STRING);
  CHECK(MPI_STATUS_IGNORE == nullptr);
  CHECK(MPI_STATUSES_IGNORE == nullptr);
}

TEST_CASE("the layouts are those of mpi.h") {
  CHECK(sizeof(ours::Aint) == sizeof(MPI_Aint));
  CHECK(sizeof(ours::Offset) == sizeof(MPI_Offset));
  CHECK(sizeof(ours::Count) == sizeof(MPI_Count));
  CHECK(sizeof(ours::Status) == sizeof(MPI_Status));
  CHECK(offsetof(ours::Status, source) == offsetof(MPI_Status, MPI_SOURCE));
  CHECK(offsetof(ours::Status, tag) == offsetof(MPI_Status, MPI_TAG));
  CHECK(offsetof(ours::Status, error) == offsetof(MPI_Status, MPI_ERROR));
  CHECK(offsetof(ours::Status, bytes) == offsetof(MPI_Status, _ucount));
  CHECK(std::is_pointer_v<MPI_Comm>);
  CHECK(std::is_pointer_v<MPI_Datatype>);
  CHECK(std::is_pointer_v<MPI_Op>);
  CHECK(std::is_pointer_v<MPI_Request>);
}
