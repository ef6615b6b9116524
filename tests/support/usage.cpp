#include "support/usage.hpp"

#include <fcntl.h>

#include <ctime>
#include <fstream>
#include <string>

namespace boltccl::testing {
namespace {

std::optional<std::size_t> field(const char* path, const std::string& name, std::size_t unit) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(name)) return unit * std::stoull(line.substr(name.size()));
  }
  return std::nullopt;
}

}  // namespace

int open_descriptors() {
  constexpr int highest = 4096;
  int count = 0;
  for (int number = 0; number < highest; ++number) count += ::fcntl(number, F_GETFD) >= 0 ? 1 : 0;
  return count;
}

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

std::optional<std::size_t> running_threads() { return field("/proc/self/status", "Threads:", 1); }

std::optional<std::size_t> resident_bytes() {
  const auto own = field("/proc/self/status", "RssAnon:", 1024);
  if (!own) return std::nullopt;
  return *own + field("/proc/self/status", "RssShmem:", 1024).value_or(0);
}

std::optional<std::size_t> available_bytes() {
  return field("/proc/meminfo", "MemAvailable:", 1024);
}

}  // namespace boltccl::testing
