// Programs that a test starts.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "platform/process.hpp"

namespace boltccl::testing {

using Command = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;

struct Ending {
  int status = 0;  // as a shell gives it
  std::string output;
};

// Gets `variables`, and of this process's own only the search paths and the sanitizers' options.
// It is killed if it has not ended when this object does. A wait that is far too long throws.
class Child {
 public:
  explicit Child(const Command& command, const Variables& variables = {});

  [[nodiscard]] pid_t id() const { return process_.id(); }
  void signal(int number) const { process_.signal_group(number); }
  // Returns once `text` has appeared in its output or errors.
  void await_output(const std::string& text);
  // Takes the next line out of what it has printed.
  std::string read_line();
  void write(const std::string& text) const { platform::write_all(input_.write.get(), text); }
  // Lets a program that reads its input go on.
  void close_input() { input_ = {}; }
  Ending finish();

 private:
  bool read_more();

  platform::Pipe input_ = platform::make_pipe();
  platform::Pipe output_ = platform::make_pipe();
  platform::Child process_;
  std::string printed_;
};

// A port on this host's loopback interface on which nothing listens.
int free_port();

}  // namespace boltccl::testing
