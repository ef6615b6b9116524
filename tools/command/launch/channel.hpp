// The conversation between the launcher and its agent on one host, over a pair of pipes or ssh.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "command/launch/signals.hpp"
#include "platform/descriptor.hpp"

namespace boltccl::command {

struct Message {
  // The comments give the number, and the text.
  enum class Kind : std::uint8_t {
    hello,  // -, the agent's version; this one keeps its value in every version
    // The channel's own.
    beat,
    data,   // the stream, its bytes or nothing at its end
    taken,  // the stream, whose oldest data is delivered
    // From the launcher, in this order.
    rank,       // one of this host's
    argument,   // -, the text; or 1 for the agent's own program
    variable,   // -, NAME=value
    directory,  // whether it must exist, its path
    hostfile,   // -, its contents
    prepare,    // the Style bits
    start,      // -, the coordinator
    close_links,
    signal,  // its index in portable_signals
    end_output,
    // From the agent.
    ready,  // a port for the coordinator
    ended,  // the rank times 256 plus its status, how it ended
    links_closed,
    failure,  // the status, the cause
  };
  enum Style : std::uint8_t { tagged = 1, unbound = 2, output_terminal = 4, error_terminal = 8 };

  Kind kind = Kind::beat;
  int number = 0;
  std::string text;
};

// Hosts may number their signals differently.
inline constexpr std::array portable_signals = {SIGHUP,  SIGINT,  SIGQUIT, SIGKILL,
                                                SIGPIPE, SIGTERM, SIGSTOP, SIGCONT};

// Carries messages and the three standard streams, and never waits. Each stream has a window of its
// own, so a stalled reader holds up neither the other streams nor an order to stop.
class Channel {
 public:
  // Both ends send a beat each tick, since sshd may take hours to notice a lost connection.
  static constexpr std::chrono::seconds longest_silence{60};

  Channel(platform::Descriptor from, platform::Descriptor to);

  void send(Message::Kind kind, int number = 0, std::string_view text = {});
  // What can be read from `source` comes out of the other end's `sink` for the same stream.
  void carry_from(int stream, platform::Descriptor source);
  void carry_to(int stream, platform::Descriptor sink);

  void watch(Watched& watched) const;
  // Moves what can be moved, and returns the messages that have arrived.
  std::vector<Message> advance();

  [[nodiscard]] bool is_open() const { return static_cast<bool>(from_); }
  [[nodiscard]] bool is_silent() const { return Clock::now() - last_heard_ > longest_silence; }
  [[nodiscard]] bool has_ended(int stream) const { return streams_.at(stream).has_ended; }
  // What has arrived still reaches its sinks, which then close.
  void hang_up();

 private:
  struct Stream {
    platform::Descriptor source;
    int in_flight = 0;
    platform::Descriptor sink;
    std::vector<std::string> arrived;
    bool has_ended = false;
  };

  void flush();
  void receive();
  void skip_to_marker();
  void unpack(std::vector<Message>& messages);
  void accept(Message message, std::vector<Message>& messages);
  void draw(int number, Stream& stream);
  void deliver(int number, Stream& stream);

  platform::Descriptor from_;
  platform::Descriptor to_;
  std::string incoming_;
  std::string outgoing_;
  bool is_in_step_ = false;
  std::array<Stream, 3> streams_;
  Clock::time_point last_heard_ = Clock::now();
  Clock::time_point last_beat_ = Clock::now();
};

}  // namespace boltccl::command
