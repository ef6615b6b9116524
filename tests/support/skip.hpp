#pragma once

#include <string>

#include "support/catch.hpp"

namespace boltccl::testing {

// Catch2 2 cannot skip.
inline void skip(const std::string& reason) { WARN("skipped: " << reason); }

}  // namespace boltccl::testing
