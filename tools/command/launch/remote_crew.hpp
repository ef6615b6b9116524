#pragma once

#include <deque>

#include "command/launch/crew.hpp"
#include "command/launch/remote_host.hpp"
#include "platform/descriptor.hpp"

namespace boltccl::command {

// Ranks on the hosts of a hostfile, each host's under an agent. None starts until all hosts are
// ready.
class RemoteCrew : public Crew {
 public:
  // Rank 0 reads `input`, or nothing if that is negative. `job` must outlive it.
  RemoteCrew(const Job& job, const Signals& signals, LineRelay& relay, int input);
  ~RemoteCrew() override;

  void watch(Watched& watched) const override;
  std::vector<Departure> advance(const Signals::Event& event) override;
  [[nodiscard]] std::vector<int> running() const override;
  void close_links() override;
  [[nodiscard]] bool links_are_closed() const override;
  void signal(int number) override;
  void end_output() override { tell_all(Message::Kind::end_output); }

 private:
  void start_if_ready();
  void dismiss_all();
  void tell_all(Message::Kind kind, int number = 0, std::string_view text = {});

  const Hostfile& hostfile_;
  Variables variables_;
  platform::Descriptor input_;
  std::deque<RemoteHost> hosts_;
  bool has_started_ = false;
};

}  // namespace boltccl::command
