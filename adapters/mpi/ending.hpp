// Ends the whole job, after a failure or MPI_Abort. The first thread to get here speaks for the
// process, and any other waits for its end.
#pragma once

#include <exception>
#include <string_view>

namespace boltccl::mpi {

// Every rank that is in an MPI call, or makes another, exits with `status` too.
[[noreturn]] void end_job(const char* function, std::string_view cause, int status) noexcept;

// With status 1, unless the failure is only the echo of another rank's ending the job.
[[noreturn]] void end_job_after(const char* function, const std::exception& failure) noexcept;

}  // namespace boltccl::mpi
