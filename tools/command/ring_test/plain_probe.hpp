#pragma once

#include <boltccl/probe.h>
#include <boltccl/boltccl.hpp>

namespace boltccl::command::ring_test {

// As boltccl_probe, but on the communicator's own link to `peer`. Throws if that link fails. It
// is neither cancelled nor cut short, since no such link minds a sudden end.
void plain_probe(const Communicator& comm, int peer, boltccl_probe_t& probe);

}  // namespace boltccl::command::ring_test
