#pragma once

#include <cstdint>

namespace boltccl::testing {

// What a puppet does to itself when its timer rings, so that it happens in the midst of a call.
// Only the highest rank can close or reset a socket: that of its TCP link to the rank below, or for
// want of one its control connection to that rank.
enum class Blow : std::uint8_t { none, kill, stop, close, reset };

}  // namespace boltccl::testing
