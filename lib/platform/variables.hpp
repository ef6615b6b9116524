#pragma once

#include <string>
#include <vector>

namespace boltccl::platform {

// The environment, as NAME=value.
std::vector<std::string> variables_of_this_process();

}  // namespace boltccl::platform
