#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "settings/settings.hpp"

namespace boltccl::settings {

struct HostPort {
  std::string host;
  std::uint16_t port = 0;
};

// This process's place in its job, as its launcher gave it.
struct Launch {
  int rank = 0;
  int size = 0;
  // Where rank 0 listens. Without it all ranks are on this host, and meet by the job's name.
  std::optional<HostPort> coordinator;
  std::string job;
  // Tells this run from others of the same user, where the launcher gives it a name.
  std::string run;
};

// Reads the variables of boltccl run, mlx.launch, torchrun or mpirun, in that order. Throws
// Error(BOLTCCL_INVALID_SETTING) unless one launcher's are complete.
Launch read_launch(const Settings& settings);

// Whether one of those launchers started this process as a rank. A stray RANK does not count.
bool is_launched_rank();

}  // namespace boltccl::settings
