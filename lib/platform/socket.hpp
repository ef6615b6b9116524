// Stream sockets that never block, never raise SIGPIPE and are not inherited by other programs.
// Failures throw Error: BOLTCCL_PEER_LOST if the other end has gone, else BOLTCCL_SYSTEM_ERROR.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "platform/address.hpp"
#include "platform/clock.hpp"
#include "platform/descriptor.hpp"

namespace boltccl::platform {

class Socket {
 public:
  Socket() = default;
  explicit Socket(Descriptor descriptor) : descriptor_(std::move(descriptor)) {}

  static Socket connect(const Address& address, Clock::time_point deadline);
  // Only begins to connect. Closed if that has failed already.
  static Socket knock(const Address& address);
  // Whether the host has accepted or refused the knock.
  [[nodiscard]] bool is_answered() const;

  // Each returns the bytes moved, which is 0 if the socket is not ready. End of stream is a
  // failure.
  std::size_t send(std::span<const std::byte> head, std::span<const std::byte> tail = {}) const;
  [[nodiscard]] std::size_t receive(std::span<std::byte> into) const;

  // These wait, and throw Error(BOLTCCL_TIMED_OUT) at the deadline.
  void send_all(std::span<const std::byte> bytes, Clock::time_point deadline) const;
  void receive_all(std::span<std::byte> into, Clock::time_point deadline) const;
  void send_descriptor(const Descriptor& passed) const;
  [[nodiscard]] Descriptor receive_descriptor(Clock::time_point deadline) const;

  // For loopback, which cannot be congested: a control that paces packets would only cost time.
  void stop_pacing() const;

  [[nodiscard]] Address own_address() const;
  [[nodiscard]] Address peer_address() const;

  [[nodiscard]] int get() const { return descriptor_.get(); }
  [[nodiscard]] int release() { return descriptor_.release(); }
  explicit operator bool() const { return static_cast<bool>(descriptor_); }

 private:
  void await(short events, Clock::time_point deadline) const;

  Descriptor descriptor_;
};

class Listener {
 public:
  // Port 0 picks a free one.
  explicit Listener(const Address& address);
  Listener(Listener&& other) noexcept
      : socket_(std::move(other.socket_)), file_(std::exchange(other.file_, {})) {}
  Listener& operator=(Listener&&) = delete;
  ~Listener();

  [[nodiscard]] std::optional<Socket> accept() const;
  [[nodiscard]] Address address() const { return socket_.own_address(); }
  [[nodiscard]] int get() const { return socket_.get(); }

 private:
  Socket socket_;
  std::string file_;
};

}  // namespace boltccl::platform
