#pragma once

#include <optional>
#include <string>

#include "invocation.hpp"

namespace boltccl::test {

// Throws unless the script succeeds.
void run_here(const std::string& script);
void write_text(const std::string& path, const std::string& text);
void write_program(const std::string& path, const std::string& script);

// A real server on loopback. A client sets MAC to the home of the host that it wants, and finds
// that host's commands in MAC/../../bin.
class Sshd {
 public:
  static bool is_installed();
  Sshd();

  // Whatever the name, it leads to this server.
  [[nodiscard]] std::string client_config() const;

 private:
  Scratch scratch_;
  int port_;
  std::optional<platform::Child> child_;
};

}  // namespace boltccl::test
