// What tells this process's surroundings from a peer's.
#pragma once

#include <bitset>
#include <string>

namespace boltccl::platform {

std::string host_name();

// Equal for processes that share cores and memory.
std::string machine_id();

// Equal for processes that also share a loopback interface; containers may not.
std::string network_id();

using CoreSet = std::bitset<1024>;
// The cores that this thread may run on.
CoreSet allowed_cores();

}  // namespace boltccl::platform
