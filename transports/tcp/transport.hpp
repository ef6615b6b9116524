#pragma once

#include <boltccl/transport.hpp>

#include <memory>

namespace boltccl::tcp {

// Links over TCP, by IPv4 or IPv6, with a connection on each network that joins the two hosts.
std::unique_ptr<Transport> make_transport();

// Of one connection. `rate` is in bytes a second, or 0 if it is not known.
LinkTraits nominal_traits(bool loopback, double rate);

}  // namespace boltccl::tcp
