// What the operating system has to do with RDMA, apart from the verbs calls themselves.
#pragma once

#include <string>

#include "platform/address.hpp"

namespace boltccl::platform {

struct VerbsLibrary {
  const char* name;
  const char* how_to_get;
};

VerbsLibrary verbs_library();

// False on macOS 26.2, where Apple's own software keeps to messages of one frame.
bool trusts_long_rdma_messages();

// Whether a network interface is up and has a peer at the other end of its cable.
bool has_carrier(const std::string& interface);

// Sends one datagram to `peer` by `interface`, so that the system learns the peer's hardware
// address, and waits briefly for a reply or a refusal. Failures are ignored.
void prime_neighbour(const std::string& interface, const Address& peer);

// Orders this core's memory accesses against those of a device.
inline void device_barrier() {
#if defined(__aarch64__)
  asm volatile("dsb sy" ::: "memory");
#else
  asm volatile("" ::: "memory");
#endif
}

}  // namespace boltccl::platform
