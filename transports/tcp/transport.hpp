#pragma once

#include <boltccl/transport.hpp>

#include <memory>

namespace boltccl::tcp {

// Links over one TCP connection each, by IPv4 or IPv6.
std::unique_ptr<Transport> make_transport();

}  // namespace boltccl::tcp
