#include "command/output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <map>
#include <random>

#include "command/status.hpp"
#include "platform/process.hpp"

namespace boltccl::command {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view standard_output = "/dev/stdout";

// A pipe or device, such as /dev/stdout, is written to and never replaced.
bool is_stream(const std::string& path) {
  std::error_code ignored;
  return path == standard_output || fs::is_other(path, ignored);
}

// Follows symbolic links, so that they stay links.
fs::path real_path(const std::string& path) {
  std::error_code error;
  fs::path real = fs::weakly_canonical(fs::absolute(path), error);
  if (error) refuse("cannot write '{}': {}", path, error.message());
  return real;
}

}  // namespace

void print(std::string_view text) {
  if (!platform::write_all(STDOUT_FILENO, text)) fail_system("write the output");
}

void complain(std::string_view text) {
  platform::write_all(STDERR_FILENO, fmt::format("boltccl: {}\n", text));
}

void require_savable(const std::string& path) {
  const auto require_access = [&](const fs::path& place) {
    if (::access(place.c_str(), W_OK) == 0) return;
    refuse("cannot write '{}': {}", path, std::generic_category().message(errno));
  };
  if (is_stream(path)) {
    require_access(path);
    return;
  }
  const fs::path real = real_path(path);
  if (fs::is_directory(real)) refuse("cannot write '{}': it is a folder", path);
  require_access(real.parent_path() / "");
  if (fs::exists(real)) require_access(real);
}

void require_different(std::initializer_list<NamedFile> files) {
  std::map<fs::path, std::string_view> flags;
  for (const auto& [flag, path] : files) {
    if (path.empty()) continue;
    std::error_code error;  // as for a file that is open but has no name
    const fs::path real = fs::weakly_canonical(fs::absolute(path), error);
    const auto [first, is_new] =
        flags.emplace(error || is_stream(path) ? fs::path(path) : real, flag);
    if (!is_new) refuse("{} and {} both name '{}'", first->second, flag, path);
  }
}

void save_file(const std::string& path, std::string_view contents) {
  // Opened afresh, a file that it is redirected to would be written from its start.
  if (path == standard_output) return print(contents);
  const std::string action = fmt::format("write '{}'", path);
  if (is_stream(path)) {
    const platform::Descriptor stream(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!stream || !platform::write_all(stream.get(), contents)) fail_system(action);
    return;
  }
  const fs::path real = real_path(path);
  const fs::path draft = real.parent_path() / fmt::format(".boltccl-{:x}", std::random_device()());
  const platform::Descriptor file(
      ::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) fail_system(action);
  std::error_code ignored;
  if (fs::exists(real)) fs::permissions(draft, fs::status(real).permissions(), ignored);
  if (platform::write_all(file.get(), contents) && ::fsync(file.get()) == 0 &&
      std::rename(draft.c_str(), real.c_str()) == 0) {
    return;
  }
  const int cause = errno;
  ::unlink(draft.c_str());
  fail_system(action, cause);
}

// The cursor goes back to the start, so that a row of results covers the line whenever it comes.
void Progress::show(std::string_view text) {
  if (!enabled_ || std::chrono::steady_clock::now() - start_ < std::chrono::seconds(1)) return;
  platform::write_all(STDERR_FILENO, fmt::format("{}\033[K\r", text));
  shown_ = true;
}

void Progress::clear() {
  if (std::exchange(shown_, false)) platform::write_all(STDERR_FILENO, "\033[K\r");
}

}  // namespace boltccl::command
