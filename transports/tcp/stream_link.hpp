#pragma once

#include <boltccl/transport.hpp>

#include <memory>

#include "platform/socket.hpp"

namespace boltccl::tcp {

// A link over one connection.
std::unique_ptr<Link> make_stream_link(platform::Socket socket, const LinkTraits& traits);

inline constexpr std::size_t largest_payload = 256 << 10;

}  // namespace boltccl::tcp
