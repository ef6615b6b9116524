#include "command/launch/agent.hpp"

#include <unistd.h>

#include <cstring>
#include <optional>

#include "command/launch/channel.hpp"
#include "command/launch/local_crew.hpp"
#include "command/launch/reserved_port.hpp"
#include "command/status.hpp"
#include "platform/inherited_file.hpp"

namespace boltccl::command {
namespace {

class Agent {
 public:
  Agent(const Signals& signals, Channel& channel) : signals_(signals), channel_(channel) {}

  // Returns once the launcher has hung up.
  void serve() {
    channel_.send(Kind::hello, 0, boltccl_version());
    while (channel_.is_open()) {
      Watched watched;
      channel_.watch(watched);
      if (crew_) crew_->watch(watched);
      if (output_) watched.push_back({relay_->finished(), POLLIN, 0});
      const Signals::Event event = signals_.wait(watched, std::nullopt);
      if (event.signal != 0 && event.signal != SIGCHLD && event.signal != SIGTSTP) {
        fail(BOLTCCL_SYSTEM_ERROR, "its agent got signal {} ({})", event.signal,
             ::strsignal(event.signal));
      }
      for (const Message& message : channel_.advance()) obey(message);
      if (crew_) report(event);
      if (channel_.is_silent() && !is_suspended_) {
        fail(BOLTCCL_TIMED_OUT, "its agent heard nothing from the launcher for {} s",
             Channel::longest_silence.count());
      }
    }
  }

 private:
  using Kind = Message::Kind;

  void obey(const Message& message) {
    const auto& [kind, number, text] = message;
    switch (kind) {
      case Kind::rank: return share_.ranks.push_back(number);
      case Kind::argument:
        return share_.arguments.push_back(number != 0 ? platform::executable_path() : text);
      case Kind::variable:
        share_.variables[text.substr(0, text.find('='))] = text.substr(text.find('=') + 1);
        return;
      case Kind::directory:
        if (number == 0 && ::access(text.c_str(), X_OK) != 0) return;
        return enter_directory(text, share_.variables);
      case Kind::hostfile:
        share_.variables["BOLTCCL_HOSTFILE"] = hostfile_.emplace(text).path();
        return;
      case Kind::prepare:
        style_ = number;
        return channel_.send(Kind::ready, share_.ranks.at(0) == 0 ? port_.emplace().number() : 0);
      case Kind::start: return start(text);
      case Kind::close_links: return crew_.value().close_links();
      case Kind::signal:
        is_suspended_ = portable_signals.at(number) == SIGSTOP;
        return crew_.value().signal(portable_signals.at(number));
      case Kind::end_output: return crew_.value().end_output();
      default: fail(BOLTCCL_SYSTEM_ERROR, "its agent got an order that it does not know");
    }
  }

  void start(const std::string& coordinator) {
    share_.tag_output = (style_ & Message::tagged) != 0;
    share_.no_bind = (style_ & Message::unbound) != 0;
    crew_.emplace(share_);

    platform::Pipe input = platform::make_pipe();
    channel_.carry_to(STDIN_FILENO, std::move(input.write));
    output_ = carried(STDOUT_FILENO);
    errors_ = carried(STDERR_FILENO);
    relay_.emplace(LineRelay::Sink{output_.get(), (style_ & Message::output_terminal) != 0},
                   LineRelay::Sink{errors_.get(), (style_ & Message::error_terminal) != 0});
    crew_->start(signals_, *relay_, input.read.get(), [&](int, Variables& variables) {
      variables.emplace("BOLTCCL_COORDINATOR", coordinator);
    });
    relay_->start();
    relay_->end_notes();
  }

  platform::Descriptor carried(int stream) {
    platform::Pipe pipe = platform::make_pipe();
    channel_.carry_from(stream, std::move(pipe.read));
    return std::move(pipe.write);
  }

  void report(const Signals::Event& event) {
    const bool were_closed = crew_->links_are_closed();
    for (const Departure& departure : crew_->advance(event)) {
      channel_.send(Kind::ended, departure.rank * 256 + departure.status, departure.how);
    }
    if (!were_closed && crew_->links_are_closed()) channel_.send(Kind::links_closed);
    if (output_ && relay_->has_finished()) {
      output_ = {};
      errors_ = {};
    }
  }

  const Signals& signals_;
  Channel& channel_;
  Share share_;
  int style_ = 0;
  bool is_suspended_ = false;  // by Ctrl-Z, which silences the launcher too
  std::optional<platform::InheritedFile> hostfile_;
  std::optional<ReservedPort> port_;
  platform::Descriptor output_;
  platform::Descriptor errors_;
  std::optional<LineRelay> relay_;
  std::optional<LocalCrew> crew_;
};

}  // namespace

int serve_as_agent() {
  if (::isatty(STDIN_FILENO)) refuse("{} is started by boltccl run --hostfile", agent_word);
  const Signals signals;
  Channel channel{platform::Descriptor(STDIN_FILENO), platform::Descriptor(STDOUT_FILENO)};
  Agent agent(signals, channel);
  try {
    agent.serve();
    return exit_sound;
  } catch (const Error& error) {
    channel.send(Message::Kind::failure, exit_status_of(error), error.what());
    return exit_status_of(error);
  }
}

}  // namespace boltccl::command
