// This process's part in the job, from MPI_Init to MPI_Finalize.
#pragma once

#include <atomic>
#include <thread>

#include "mpi/group.hpp"

namespace boltccl::mpi {

enum class Phase : std::uint8_t { unborn, running, finalized, ending };

struct Job {
  std::shared_ptr<Group> world;
  std::shared_ptr<Group> self;
  boltccl_comm_t last_words = nullptr;  // carries the status with which a rank ends the job
  std::thread::id main_thread = std::this_thread::get_id();
  int thread_level = thread_single;
};

inline std::atomic<Phase> phase = Phase::unborn;
inline Job* job = nullptr;  // never destroyed, since a static destructor may call MPI

[[noreturn]] void refuse_out_of_phase();

// Counts the threads that are using communicators, so that none is destroyed under them.
class Presence {
 public:
  Presence() { ++threads; }
  Presence(const Presence&) = delete;
  Presence& operator=(const Presence&) = delete;
  ~Presence() { --threads; }

  void check_running() const {  // NOLINT(*-to-static): the answer lasts only with a presence
    if (phase != Phase::running) [[unlikely]]
      refuse_out_of_phase();
  }

  static bool is_anyone_in() { return threads != 0; }

 private:
  static inline std::atomic<int> threads = 0;
};

// `caller` is an address in the code that called MPI_Init.
void start_job(int thread_level, const void* caller);
void finish_job();

inline const std::shared_ptr<Group>& group_of(const Comm* comm) {
  switch (mark_of(comm)) {
    case Mark::world: return job->world;
    case Mark::self: return job->self;
    case Mark::made_comm: return static_cast<const MadeComm*>(comm)->group;
    default: refuse("the communicator is null, or is not one of this library's");
  }
}

}  // namespace boltccl::mpi
