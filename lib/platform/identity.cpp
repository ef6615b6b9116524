#include "platform/identity.hpp"

#include <unistd.h>

#include <array>
#include <thread>

#include "platform/fail.hpp"

#ifdef __APPLE__
#include <sys/sysctl.h>
#else
#include <sched.h>
#include <sys/stat.h>

#include <fstream>
#endif

namespace boltccl::platform {

std::string host_name() {
  std::array<char, 256> name{};
  if (::gethostname(name.data(), name.size() - 1) != 0) fail_system("read the host name");
  return name.data();
}

#ifdef __APPLE__

std::string machine_id() {
  std::array<char, 64> id{};
  std::size_t length = id.size() - 1;
  if (::sysctlbyname("kern.bootsessionuuid", id.data(), &length, nullptr, 0) != 0) {
    fail_system("identify this machine");
  }
  return id.data();
}

std::string network_id() { return machine_id(); }

CoreSet allowed_cores() {
  return ~CoreSet() >> (CoreSet().size() - std::thread::hardware_concurrency());
}

#else

std::string machine_id() {
  std::string id;
  if (!(std::ifstream("/proc/sys/kernel/random/boot_id") >> id)) {
    fail_system("identify this machine");
  }
  return id;
}

std::string network_id() {
  struct stat network = {};
  // A kernel without namespaces has one network, and no such file.
  ::stat("/proc/thread-self/ns/net", &network);
  return fmt::format("{}/{}", machine_id(), network.st_ino);
}

CoreSet allowed_cores() {
  cpu_set_t allowed;
  // This fails only where there are more cores than the set can name.
  if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return ~CoreSet();
  CoreSet cores;
  for (std::size_t core = 0; core < cores.size(); ++core) cores[core] = CPU_ISSET(core, &allowed);
  return cores;
}

#endif

}  // namespace boltccl::platform
