// A lab's Macs as hosts behind a real sshd on loopback, each with its own home and commands.
#pragma once

#include <string>

#include "invocation.hpp"
#include "lab.hpp"
#include "sshd.hpp"

namespace boltccl::test {

class StandIns {
 public:
  static bool are_possible();
  explicit StandIns(const Lab& lab);

  // In the Mac's folder, which is also its home.
  [[nodiscard]] std::string path(const std::string& mac, const std::string& name) const {
    return scratch_.path("macs/" + mac + '/' + name);
  }
  // Runs boltccl where `ssh` leads to these hosts and to nothing else, and "this machine" is mac0.
  [[nodiscard]] Result run(const std::string& line, const Words& more = {}) const;
  // Runs `script` with sh in the same surroundings, as `mac`.
  void type(const std::string& mac, const std::string& script) const;

 private:
  void install(const Lab& lab) const;

  Scratch scratch_;
};

}  // namespace boltccl::test
