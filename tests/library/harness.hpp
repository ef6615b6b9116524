#pragma once

#include <array>
#include <string>

#include "support/catch.hpp"
#include "support/expect.hpp"
#include "support/ranks.hpp"
#include "support/skip.hpp"

namespace boltccl::testing {

inline constexpr std::array transports = {"shm", "tcp"};

// Longer than every allowance and window.
inline constexpr std::size_t large = 3 << 20;

inline void on_ranks(int size, const Config& config, const RankBody& body) {
  CAPTURE(size, config.transport, config.algorithm);
  CHECK_NOTHROW(run_ranks(size, config, body));
}

inline void on_each_transport(int size, const RankBody& body) {
  for (const char* transport : transports) on_ranks(size, {.transport = transport}, body);
}

}  // namespace boltccl::testing
