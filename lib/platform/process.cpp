#include "platform/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
#include <crt_externs.h>
#include <mach-o/dyld.h>
#endif

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <filesystem>
#include <thread>

#include "platform/clock.hpp"
#include "platform/fail.hpp"
#include "platform/variables.hpp"

namespace boltccl::platform {
namespace {

char**& environment() {
#ifdef __APPLE__
  return *::_NSGetEnviron();
#else
  return environ;
#endif
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> entries;
  for (char** entry = environment(); *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!variables.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1, nullptr);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

// Returns only on failure, with errno set.
void become(const Program& program, char** arguments, char** variables) {
  ::setpgid(0, 0);
  if (program.prepare) program.prepare();
  for (int stream = 0; stream < 3; ++stream) {
    const int given = program.streams[stream];
    const int source = given >= 0 ? given : ::open("/dev/null", O_RDWR | O_CLOEXEC);
    if (source < 0 || (source != stream && ::dup2(source, stream) < 0)) return;
  }
  environment() = variables;
  ::execvp(arguments[0], arguments);
}

}  // namespace

std::vector<std::string> variables_of_this_process() { return environment_with({}); }

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe(ends.data()) != 0) fail_system("create a pipe");
  const Pipe plain{Descriptor(ends[0]), Descriptor(ends[1])};
  Pipe pipe{Descriptor(::fcntl(ends[0], F_DUPFD_CLOEXEC, 3)),
            Descriptor(::fcntl(ends[1], F_DUPFD_CLOEXEC, 3))};
  if (!pipe.read || !pipe.write) fail_system("create a pipe");
  return pipe;
}

bool write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(descriptor, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd room{descriptor, POLLOUT, 0};
      ::poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

Child::Child(const Program& program) {
  std::vector<std::string> arguments = program.arguments;
  std::vector<std::string> variables = environment_with(program.variables);
  std::vector<char*> argument_pointers = pointers_to(arguments);
  std::vector<char*> variable_pointers = pointers_to(variables);
  Pipe verdict = make_pipe();  // closed by a successful exec, or else it carries errno

  id_ = ::fork();
  if (id_ < 0) fail_system("start a process");
  if (id_ == 0) {
    become(program, argument_pointers.data(), variable_pointers.data());
    const auto cause = static_cast<char>(errno);
    write_all(verdict.write.get(), {&cause, 1});
    ::_exit(127);
  }

  verdict.write = {};
  unsigned char cause = 0;
  while (::read(verdict.read.get(), &cause, 1) < 0 && errno == EINTR) {
  }
  if (cause == 0) return;
  end();
  fail(BOLTCCL_INVALID_ARGUMENT, "cannot start '{}': {}", arguments.front(),
       std::generic_category().message(cause));
}

Child::~Child() { end(); }

void Child::end() const {
  signal_group(SIGKILL);
  ::kill(id_, SIGKILL);  // it may have left its group
  // One that is stuck in a driver outlives SIGKILL, and is left behind.
  const Clock::time_point deadline = deadline_after(Seconds(2));
  while (::waitpid(id_, nullptr, WNOHANG) == 0 && Clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

void Child::signal_group(int number) const { ::kill(-id_, number); }

std::optional<Ending> Child::ending() const {
  siginfo_t info{};
  if (::waitid(P_PID, static_cast<id_t>(id_), &info, WEXITED | WNOHANG | WNOWAIT) != 0) {
    fail_system("wait for a process");
  }
  if (info.si_pid == 0) return std::nullopt;
  if (info.si_code == CLD_EXITED) return Ending{info.si_status & 0xff, 0};
  if (info.si_code != CLD_KILLED && info.si_code != CLD_DUMPED) return std::nullopt;  // stopped
  return Ending{128 + info.si_status, info.si_status};
}

void allow_descriptors(std::size_t count) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= count) return;
  limit.rlim_cur = std::min<rlim_t>(count, limit.rlim_max);
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

std::string executable_path() {
#ifdef __APPLE__
  std::uint32_t length = 0;
  ::_NSGetExecutablePath(nullptr, &length);
  std::vector<char> path(length);
  ::_NSGetExecutablePath(path.data(), &length);
  return std::filesystem::canonical(path.data());
#else
  return std::filesystem::read_symlink("/proc/self/exe");
#endif
}

std::size_t peak_resident_bytes() {
#ifdef __APPLE__
  constexpr std::size_t unit = 1;
#else
  constexpr std::size_t unit = 1024;
#endif
  rusage usage{};
  if (::getrusage(RUSAGE_SELF, &usage) != 0) fail_system("read the memory in use");
  return static_cast<std::size_t>(usage.ru_maxrss) * unit;
}

}  // namespace boltccl::platform
