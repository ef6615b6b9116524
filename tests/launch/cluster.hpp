// The hosts "alpha" and "beta" behind a real sshd on loopback. Any other name fails in ssh.
#pragma once

#include <algorithm>
#include <string>

#include "invocation.hpp"
#include "platform/descriptor.hpp"

namespace boltccl::test {

class Cluster {
 public:
  // Ranks 0 and 2 on alpha, 1 on beta, and 3 on this machine.
  static constexpr const char* four_ranks = R"({"envs": ["FROM_FILE=a=b", "BEATEN=file"], "hosts": [
      {"ssh": "alpha", "ips": ["127.0.0.1"]}, {"ssh": "beta"}, {"ssh": "alpha"},
      {"ssh": "127.0.0.1"}]})";

  // Says why not, in a warning.
  static bool is_possible();
  explicit Cluster(const std::string& hostfile = four_ranks);

  [[nodiscard]] std::string path(std::string_view name) const { return scratch_.path(name); }
  // "run --hostfile FILE", and then `more`.
  [[nodiscard]] Words command(const Words& more) const;
  // The same for a script. Each of its processes holds a pipe that `await_no_orphan` watches.
  [[nodiscard]] Words shell(Words flags, const std::string& script) const;
  // Where `ssh` leads to these hosts and nowhere else, and leaves its process id in the file
  // pids/HOST and its arguments in the file lines.
  [[nodiscard]] Setting setting(Setting base = {}) const;
  [[nodiscard]] Result run(const Words& words, const Setting& base = {}) const {
    return Invocation(words, setting(base)).finish();
  }
  // False if some process of a script is still there after a long wait.
  [[nodiscard]] bool await_no_orphan() const;

 private:
  Scratch scratch_;
  platform::Descriptor witness_;
};

inline Words sorted_lines_of(const std::string& text) {
  Words lines = split(text, '\n');
  std::ranges::sort(lines);
  return lines;
}

}  // namespace boltccl::test
