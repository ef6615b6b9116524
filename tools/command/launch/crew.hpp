#pragma once

#include <string>
#include <vector>

#include "command/launch/signals.hpp"

namespace boltccl::command {

// The end of a rank, or the loss of a host with all of its ranks.
struct Departure {
  static constexpr int whole_host = -1;

  int rank = whole_host;
  int status = 0;
  std::string how;  // such as "exited with status 3"
};

// The ranks of a job, wherever they run. No method waits.
class Crew {
 public:
  Crew() = default;
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  virtual ~Crew() = default;

  virtual void watch(Watched& watched) const = 0;
  // Called after every wait, and at least once a `tick`.
  virtual std::vector<Departure> advance(const Signals::Event& event) = 0;
  [[nodiscard]] virtual std::vector<int> running() const = 0;

  // Asks every process with a Thunderbolt link to abort its communicators and close its links.
  virtual void close_links() = 0;
  [[nodiscard]] virtual bool links_are_closed() const = 0;
  virtual void signal(int number) = 0;
  // Kills what the ranks left running, and delivers the output without waiting for more.
  virtual void end_output() = 0;
};

}  // namespace boltccl::command
