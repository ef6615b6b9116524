#include "control/frames.hpp"

#include <array>

namespace boltccl::control {

bool FrameStream::flush() {
  if (unsent_.empty()) return true;
  unsent_.erase(unsent_.begin(),
                unsent_.begin() + static_cast<std::ptrdiff_t>(socket_.send(unsent_)));
  return unsent_.empty();
}

void FrameStream::hang_up() noexcept {
  try {
    while (receive()) {
    }
  } catch (const std::exception&) {
    socket_ = {};
  }
}

void FrameStream::drain(Clock::time_point deadline) {
  socket_.send_all(std::exchange(unsent_, {}), deadline);
}

std::optional<Bytes> FrameStream::receive() {
  std::array<std::byte, 4096> chunk;
  while (true) {
    if (auto frame = take_frame()) return frame;
    const std::size_t bytes = socket_.receive(chunk);
    if (bytes == 0) return std::nullopt;
    received_.insert(received_.end(), chunk.begin(), chunk.begin() + bytes);
  }
}

std::optional<Bytes> FrameStream::take_frame() {
  constexpr std::size_t prefix = sizeof(std::uint32_t);
  if (received_.size() < prefix) return std::nullopt;
  const auto length = decode<std::uint32_t>(received_);
  if (length > largest_frame) fail(BOLTCCL_MISMATCH, "a control message claims {} bytes", length);
  if (received_.size() < prefix + length) return std::nullopt;
  const auto end = received_.begin() + prefix + length;
  Bytes frame(received_.begin() + prefix, end);
  received_.erase(received_.begin(), end);
  return frame;
}

}  // namespace boltccl::control
