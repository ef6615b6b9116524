// Reading a user's JSON within limits. Both throw Error(BOLTCCL_INVALID_SETTING).
#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>
#include <string>
#include <string_view>

namespace boltccl::settings {

// Stops just past the length that parse_json accepts.
std::string read_file(const std::filesystem::path& file);
// Also refuses deep nesting and repeated keys.
nlohmann::json parse_json(std::string_view text);

}  // namespace boltccl::settings
