// Jobs whose ranks are processes.
#pragma once

#include <deque>

#include "harness.hpp"
#include "support/child.hpp"

namespace boltccl::testing {

// Entries of `more` win.
inline Variables operator+(const Variables& variables, Variables more) {
  more.insert(variables.begin(), variables.end());
  return more;
}

inline void check_ending(const Ending& ending, int status, const std::string& text) {
  CAPTURE(ending.output, text);
  CHECK(ending.status == status);
  CHECK(contains(ending.output, text));
}

class Job {
 public:
  explicit Job(int size, const Variables& shared = {})
      : size_(size),
        shared_(Variables{{"BOLTCCL_WORLD_SIZE", std::to_string(size)},
                          {"BOLTCCL_COORDINATOR", "127.0.0.1:" + std::to_string(port_)},
                          {"BOLTCCL_KEY", "a key for tests"}} +
                shared) {}

  [[nodiscard]] int port() const { return port_; }
  // In order of starting.
  Child& operator[](int index) { return children_.at(index); }

  Child& start(int rank, const Command& command, const Variables& own = {}) {
    return children_.emplace_back(
        command, shared_ + Variables{{"BOLTCCL_RANK", std::to_string(rank)}} + own);
  }
  void start_all(const Command& command) {
    for (int rank = 0; rank < size_; ++rank) start(rank, command);
  }
  void await_output(const std::string& text) {
    for (Child& child : children_) child.await_output(text);
  }
  void check_endings(int status, const std::string& text) {
    for (Child& child : children_) check_ending(child.finish(), status, text);
  }

 private:
  int size_;
  int port_ = free_port();
  Variables shared_;
  std::deque<Child> children_;
};

inline Command actor(const char* scene) { return {ACTOR, scene}; }

}  // namespace boltccl::testing
