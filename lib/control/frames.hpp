#pragma once

#include <optional>
#include <utility>

#include "control/wire.hpp"
#include "platform/socket.hpp"
#include "platform/waiting.hpp"

namespace boltccl::control {

// Whole messages over a socket. Only drain blocks; any call may throw.
class FrameStream {
 public:
  static constexpr std::size_t largest_frame = 16 << 20;

  explicit FrameStream(platform::Socket socket) : socket_(std::move(socket)) {}

  void queue(const Bytes& frame) { append(unsent_, frame); }
  // True once nothing is left to send.
  bool flush();
  [[nodiscard]] bool is_backed_up() const { return !unsent_.empty(); }
  // Closing a socket that has unread input resets it, which can destroy what it has just sent.
  void hang_up() noexcept;
  void drain(Clock::time_point deadline);

  std::optional<Bytes> receive();

  [[nodiscard]] pollfd watch() const {
    return {socket_.get(), static_cast<short>(unsent_.empty() ? POLLIN : POLLIN | POLLOUT), 0};
  }
  [[nodiscard]] const platform::Socket& socket() const { return socket_; }

 private:
  std::optional<Bytes> take_frame();

  platform::Socket socket_;
  Bytes unsent_;
  Bytes received_;
};

}  // namespace boltccl::control
