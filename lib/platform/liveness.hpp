#pragma once

#include <sys/types.h>

namespace boltccl::platform {

// False for 0, and from the moment that the process ends, whether or not it has been reaped.
bool is_alive(pid_t process);

}  // namespace boltccl::platform
