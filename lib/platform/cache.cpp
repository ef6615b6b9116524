#include "platform/cache.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>

#ifdef __APPLE__
#include <sys/sysctl.h>
#endif

namespace boltccl::platform {
namespace {

// A collective waits for this. hwloc knows it too, but takes milliseconds to load its plug-ins.
std::size_t ask_for_largest_cache() {
  std::uint64_t largest = 0;
#ifdef __APPLE__
  // Level 0 is the performance cores.
  for (const char* name : {"hw.perflevel0.l2cachesize", "hw.l2cachesize", "hw.l3cachesize"}) {
    std::uint64_t bytes = 0;
    std::size_t length = sizeof bytes;
    if (::sysctlbyname(name, &bytes, &length, nullptr, 0) == 0) largest = std::max(largest, bytes);
  }
#else
  const std::string folder = "/sys/devices/system/cpu/cpu0/cache/index";
  std::uint64_t kib = 0;
  for (int index = 0; std::ifstream(folder + std::to_string(index) + "/size") >> kib; ++index)
    largest = std::max(largest, kib << 10);
#endif
  return largest;
}

}  // namespace

std::size_t largest_cache_bytes() {
  static const std::size_t bytes = ask_for_largest_cache();
  return bytes;
}

}  // namespace boltccl::platform
