#pragma once

#include <sys/socket.h>

#include <array>

#include "platform/fail.hpp"
#include "platform/socket.hpp"
#include "platform/waiting.hpp"

namespace boltccl::fuzz {

// What a socket takes without waiting, on every system.
inline constexpr std::size_t socket_room = 4096;

inline std::array<platform::Socket, 2> joined_sockets() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) fail_system("join two sockets");
  std::array<platform::Socket, 2> sockets;
  for (const int side : {0, 1}) {
    platform::Descriptor end(ends.at(side));
    platform::make_nonblocking(end);
    sockets.at(side) = platform::Socket(std::move(end));
  }
  return sockets;
}

}  // namespace boltccl::fuzz
