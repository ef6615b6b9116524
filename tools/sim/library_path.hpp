#pragma once

#include <filesystem>
#include <string_view>

namespace boltccl::sim {

// Where libboltccl_NAME is in the build or installation of this program, or else should be.
std::filesystem::path installed_library(std::string_view name);

}  // namespace boltccl::sim
