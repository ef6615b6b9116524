#include "mpi/job.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "mpi/entry.hpp"
#include "mpi/mlx.hpp"
#include "mpi/request.hpp"

namespace boltccl::mpi {
namespace {

bool has_finished_at_exit = false;

// The last two are of launchers that boltccl does not know. Their ranks must get an error, and not
// each a world of one.
bool has_launcher() {
  constexpr std::array names = {
      "BOLTCCL_RANK", "BOLTCCL_WORLD_SIZE",   "JACCL_RANK", "MLX_RANK", "RANK",
      "WORLD_SIZE",   "OMPI_COMM_WORLD_RANK", "PMI_RANK",   "PMIX_RANK"};
  return std::ranges::any_of(names, [](const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != '\0';
  });
}

int gather_alone(const void* mine, void* all, std::size_t bytes, void* /*context*/) {
  std::memcpy(all, mine, bytes);
  return 0;
}

// MLX calls MPI_Finalize from a static destructor that runs after boltccl's own exit handler, by
// when the other ranks have been told that this one is lost. So finish before that.
void finish_at_exit() {
  if (phase != Phase::running || Presence::is_anyone_in()) return;
  guard("MPI_Finalize", finish_job);
  has_finished_at_exit = true;
}

}  // namespace

void refuse_out_of_phase() {
  refuse("it was called {}", phase == Phase::unborn ? "before MPI_Init" : "after MPI_Finalize");
}

void start_job(int thread_level, const void* caller) {
  if (job != nullptr) refuse("MPI has been initialized before, and can be only once");
  boltccl_comm_t world = nullptr;
  check(has_launcher() ? boltccl_comm_init_env(&world, nullptr)
                       : boltccl_comm_init_callback(&world, 1, 0, gather_alone, nullptr, nullptr));
  job = new Job{.world = std::make_shared<Group>(world), .self = {}, .thread_level = thread_level};
  // In this order, every rank can hear last words by the time that any leaves MPI_Init.
  check(boltccl_comm_duplicate(world, &job->last_words));
  boltccl_comm_t self = nullptr;
  check(boltccl_comm_split(world, job->world->rank(), 0, &self));
  job->self = std::make_shared<Group>(self);
  if (lies_in_mlx(caller)) static_cast<void>(std::atexit(finish_at_exit));
  phase = Phase::running;
}

// It waits for no other rank: a close delivers what was sent, and fails only a call that still
// needs this rank.
void finish_job() {
  if (std::exchange(has_finished_at_exit, false)) return;
  {
    const Presence presence;
    presence.check_running();
    complete_freed_requests();
  }
  if (Phase was = Phase::running; !phase.compare_exchange_strong(was, Phase::finalized)) {
    refuse_out_of_phase();
  }
  if (Presence::is_anyone_in()) refuse("another thread is still in an MPI call");
  const Presence presence;
  check(Group::close_all());
  check(boltccl_comm_destroy(std::exchange(job->last_words, nullptr)));
}

}  // namespace boltccl::mpi
