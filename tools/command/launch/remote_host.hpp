#pragma once

#include <optional>
#include <string>
#include <vector>

#include "command/launch/channel.hpp"
#include "command/launch/crew.hpp"
#include "command/launch/job.hpp"
#include "command/launch/line_relay.hpp"
#include "platform/process.hpp"

namespace boltccl::command {

// The launcher's side of one host: the ssh that leads there, and what its agent has reported.
class RemoteHost {
 public:
  // `job`, `variables` and `host` must outlive it.
  RemoteHost(const Job& job, const Variables& variables, const Hostfile::Host& host,
             const Signals& signals, LineRelay& relay);

  void watch(Watched& watched) const;
  void advance(std::vector<Departure>& departures);
  // Its ranks no longer count, and its agent stops any that run.
  void dismiss();

  [[nodiscard]] Channel& channel() { return *channel_; }
  [[nodiscard]] const std::vector<int>& running() const { return running_; }
  // Set once the agent is ready to start. Rank 0's holds the coordinator's port.
  [[nodiscard]] std::optional<int> ready() const { return ready_; }
  [[nodiscard]] bool links_are_closed() const { return links_are_closed_ || is_dismissed_; }
  [[nodiscard]] bool is_dismissed() const { return is_dismissed_; }
  // Whether there is an agent left that is worth waiting for.
  [[nodiscard]] bool lingers() const { return !channel_->is_silent() && !ssh_->ending(); }

 private:
  std::optional<Departure> hear(const Message& message);
  void send_orders();
  void read_complaints();
  [[nodiscard]] std::string cause_of_loss(const platform::Ending& ending) const;
  Departure lose(int status, const std::string& cause);

  const Job& job_;
  const Variables& variables_;
  const Hostfile::Host& host_;
  std::optional<platform::Child> ssh_;
  std::optional<Channel> channel_;
  platform::Descriptor errors_;  // of ssh, the login shell and the agent itself
  std::string complaints_;
  std::vector<int> running_;
  std::optional<int> ready_;
  bool has_greeted_ = false;
  bool links_are_closed_ = false;
  bool is_dismissed_ = false;
};

}  // namespace boltccl::command
