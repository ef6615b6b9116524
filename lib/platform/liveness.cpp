#include "platform/liveness.hpp"

#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <string>

namespace boltccl::platform {

bool is_alive(pid_t process) {
  if (process <= 0) return false;
  if (process == ::getpid()) return true;
  // On macOS this fails for a zombie too.
  if (::getpgid(process) < 0 && errno == ESRCH) return false;
#ifdef __linux__
  std::string status;  // "id (name) state ...", where the name may hold any character
  std::getline(std::ifstream("/proc/" + std::to_string(process) + "/stat"), status, '\0');
  const std::size_t name_end = status.rfind(')');
  if (name_end != std::string::npos) return status.compare(name_end, 3, ") Z") != 0;
#endif
  return true;
}

}  // namespace boltccl::platform
