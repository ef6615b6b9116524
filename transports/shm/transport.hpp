#pragma once

#include <boltccl/transport.hpp>

#include <memory>

namespace boltccl::shm {

// Links between processes of one host, through a shared ring each way.
std::unique_ptr<Transport> make_transport();

LinkTraits nominal_traits();

// A link that receives what it sends, for a rank's messages to itself.
std::unique_ptr<Link> make_loopback();

}  // namespace boltccl::shm
