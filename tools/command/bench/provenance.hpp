// Where a report's figures come from, as bench and ring-test both state it.
#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>
#include <vector>

#include "command/bench/hosts.hpp"
#include "command/launch/simulation.hpp"

namespace boltccl::command {

using Json = nlohmann::ordered_json;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

// The fields with which every JSON report begins.
Json json_head(std::string_view format, int version, const std::vector<Host>& hosts,
               const timing::Clock& clock, const SimulationOptions& simulation);
std::string json_file_text(const Json& file);

// A page with `html` between the date and the table of hosts.
std::string report_page(std::string_view title, const std::vector<Host>& hosts,
                        const timing::Clock& clock, std::string_view html);

}  // namespace boltccl::command
