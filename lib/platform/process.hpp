// Starting and ending other programs, and facts about this one.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/descriptor.hpp"

namespace boltccl::platform {

// Neither end survives an exec, or takes the number of a closed standard stream.
struct Pipe {
  Descriptor read;
  Descriptor write;
};
Pipe make_pipe();

// Blocks until all is written. Returns false, with errno set, if the descriptor refuses.
bool write_all(int descriptor, std::string_view text);

struct Program {
  std::vector<std::string> arguments;                 // the first is looked up in PATH
  std::map<std::string, std::string> variables = {};  // set on top of this process's
  std::array<int, 3> streams = {0, 1, 2};             // a negative one is /dev/null
  std::function<void()> prepare = {};                 // runs between fork and exec
};

struct Ending {
  int status = 0;  // as a shell reports it: the exit code, or 128 plus the signal
  int signal = 0;  // zero if it exited
};

// A running program that leads a process group of its own. The destructor kills the group.
class Child {
 public:
  // Throws BOLTCCL_INVALID_ARGUMENT if there is no such program or it cannot be run.
  explicit Child(const Program& program);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] pid_t id() const { return id_; }
  void signal_group(int number) const;
  // Never blocks. The child is not reaped, so its id cannot pass to a stranger.
  [[nodiscard]] std::optional<Ending> ending() const;

 private:
  void end() const;

  pid_t id_ = 0;
};

// Raises the soft limit on open descriptors to `count`, as far as the hard limit allows.
void allow_descriptors(std::size_t count);

std::string executable_path();
std::size_t peak_resident_bytes();

}  // namespace boltccl::platform
