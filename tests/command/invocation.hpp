// Runs the built command as a user would.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/process.hpp"

namespace boltccl::test {

using Words = std::vector<std::string>;

// A folder that lasts as long as this object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::string path(std::string_view name = "") const { return folder_ / name; }

 private:
  std::filesystem::path folder_;
};

struct Result {
  int status = 0;
  int signal = 0;
  std::string output;
  std::string errors;
};

struct Setting {
  std::map<std::string, std::string> variables = {};
  int input = -1;
  std::optional<int> output = {};  // in place of the capture
  std::optional<int> errors = {};
};

// Each wait throws if it lasts far longer than it should.
class Invocation {
 public:
  explicit Invocation(Words arguments, const Setting& setting = {});

  void await_lines(std::size_t count) const;
  void await_errors(std::string_view phrase) const;
  void signal(int number) const { child_->signal_group(number); }
  // Returns only when the command and every process that descends from it have ended.
  Result finish();

 private:
  Scratch scratch_;
  platform::Descriptor witness_;  // the other end is inherited by every descendant
  std::optional<platform::Child> child_;
};

// Splits `line` at spaces, and runs it with `more` after it.
Result invoke(const std::string& line, const Words& more = {}, const Setting& setting = {});

Words split(const std::string& text, char separator);
std::string read_file(const std::string& path);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace boltccl::test
