// Where the commands' results go.
#pragma once

#include <chrono>
#include <initializer_list>
#include <string>
#include <string_view>

namespace boltccl::command {

// Writes to standard output at once, and throws if it cannot.
void print(std::string_view text);
// Writes one line to standard error, behind the command's name.
void complain(std::string_view text);

// Refuses a path that save_file() could not write, before any time is spent on its contents.
void require_savable(const std::string& path);
// A flag, and the file that it names, if any.
struct NamedFile {
  std::string_view flag;
  std::string path;
};

// Refuses two of `files` that are one, however they are spelt, since saving would destroy either.
void require_different(std::initializer_list<NamedFile> files);
// Replaces the file in one step, so that a failure leaves the old contents whole.
void save_file(const std::string& path, std::string_view contents);

// A line on standard error that is redrawn in place, once a run has lasted a second.
class Progress {
 public:
  explicit Progress(bool enabled) : enabled_(enabled) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void show(std::string_view text);
  void clear();

 private:
  bool enabled_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace boltccl::command
