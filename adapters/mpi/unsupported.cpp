// Every other function of Open MPI. Left undefined, it would be found in the real library, which
// knows neither our handles nor our job.
#include "mpi/entry.hpp"

namespace boltccl::mpi {
namespace {

[[noreturn, gnu::cold, gnu::noinline]] void stop_unsupported(const char* function) {
  end_job(function,
          "libboltccl_mpi does not support this function; see docs/mpi.md for those that it does",
          1);
}

}  // namespace

#define STOP(name) \
  BOLTCCL_EXPORT(void, name, void) { stop_unsupported(__func__); }
#include "unsupported.inc"

}  // namespace boltccl::mpi
