#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "command/launch/crew.hpp"
#include "command/launch/line_relay.hpp"
#include "command/launch/options.hpp"
#include "command/launch/watchdog.hpp"
#include "platform/process.hpp"

namespace boltccl::command {

// One host's part of a job.
struct Share {
  std::vector<int> ranks;
  std::vector<std::string> arguments;
  Variables variables;
  bool tag_output = false;
  bool no_bind = false;
};

// Moves this process to `directory`, which may begin with "~", and names it in `variables`.
void enter_directory(const std::string& directory, Variables& variables);

// Ranks that are children of this process. Those that outlast it are stopped in good order.
class LocalCrew : public Crew {
 public:
  // Forks the watchdog, which holds every descriptor that is open by then.
  explicit LocalCrew(Share share);
  ~LocalCrew() override;

  // No other thread may be running. Rank 0 reads `input`, and `relay` lasts as long as the job.
  void start(const Signals& signals, LineRelay& relay, int input,
             const std::function<void(int rank, Variables&)>& add_variables);

  void watch(Watched& watched) const override;
  std::vector<Departure> advance(const Signals::Event& event) override;
  [[nodiscard]] std::vector<int> running() const override;
  void close_links() override { watchdog_.close_links(); }
  [[nodiscard]] bool links_are_closed() const override { return links_are_closed_; }
  void signal(int number) override;
  void end_output() override;

 private:
  Share share_;
  // Two for each rank. The watchdog keeps the reading ends too, or the launcher's death would
  // kill a rank by SIGPIPE with its links open.
  std::vector<platform::Pipe> pipes_;
  Watchdog watchdog_;
  LineRelay* relay_ = nullptr;
  std::deque<platform::Child> children_;
  std::vector<std::size_t> alive_;  // indices of children
  bool links_are_closed_ = false;
};

}  // namespace boltccl::command
