#pragma once

#include <boltccl/probe.h>
#include <boltccl/boltccl.hpp>

namespace boltccl::command::ring_test {

// As boltccl_probe, but on the communicator's own link to `peer`. Throws if that link fails. To
// cancel it only cuts short the stream that this end sends.
void plain_probe(const Communicator& comm, int peer, boltccl_probe_t& probe);

}  // namespace boltccl::command::ring_test
