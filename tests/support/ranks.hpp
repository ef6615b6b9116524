// Jobs whose ranks are threads of this process, so that ThreadSanitizer sees them all.
#pragma once

#include <boltccl/boltccl.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace boltccl::testing {

using RankBody = std::function<void(Communicator& world)>;

// Throws std::runtime_error with all that the threads threw. A job that hangs ends the program.
void run_threads(int count, const std::function<void(int index)>& body);
// Likewise. A rank that throws aborts the communicator, so that the others do not wait for it.
void run_ranks(int size, const Config& config, const RankBody& body);

// Waits outside the library until `holds`, and throws if that takes unreasonably long.
void await(const std::function<bool()>& holds);
void pause(std::chrono::milliseconds length);

// Bytes that differ from seed to seed, and show if they are moved.
std::vector<std::uint8_t> pattern(std::size_t bytes, int seed);

// Throws unless an all-reduce of `count` elements gives the right result.
void check_all_reduce(const Communicator& comm, std::size_t count = 100);

}  // namespace boltccl::testing
