#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "collectives/call.hpp"
#include "collectives/candidates.hpp"

namespace boltccl::collectives {

// The algorithm that the user asked for, by collective.
using Overrides = std::array<std::optional<Algorithm>, collective_names.size()>;

// Reads a comma list of NAME, for every collective that offers it, or COLLECTIVE=NAME. A later
// entry wins. Throws Error(BOLTCCL_INVALID_SETTING).
Overrides parse_overrides(std::string_view text);

}  // namespace boltccl::collectives
