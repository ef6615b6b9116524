#include "collectives/overrides.hpp"

#include <boltccl/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>

namespace boltccl::collectives {
namespace {

[[noreturn]] void refuse(const std::string& cause) {
  throw Error(BOLTCCL_INVALID_SETTING, "BOLTCCL_ALGORITHM: " + cause);
}

std::size_t look_up(std::span<const std::string_view> names, std::string_view name,
                    std::string_view kind) {
  name.remove_prefix(std::min(name.find_first_not_of(' '), name.size()));
  name = name.substr(0, name.find_last_not_of(' ') + 1);
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    refuse(fmt::format("'{}' is not {}; use one of {}", name, kind, fmt::join(names, ", ")));
  }
  return found - names.begin();
}

void apply_entry(std::string_view entry, Overrides& overrides) {
  const std::size_t equals = entry.find('=');
  const bool for_all = equals == std::string_view::npos;
  const std::size_t name =
      look_up(algorithm_names, for_all ? entry : entry.substr(equals + 1), "an algorithm");
  const auto algorithm = static_cast<Algorithm>(name);
  if (for_all) {
    for (std::size_t collective = 0; collective < overrides.size(); ++collective) {
      if (offers(static_cast<Collective>(collective), algorithm)) overrides[collective] = algorithm;
    }
    return;
  }
  const std::size_t collective = look_up(collective_names, entry.substr(0, equals), "a collective");
  if (!offers(static_cast<Collective>(collective), algorithm)) {
    refuse(fmt::format("{} has no {}; use {}", collective_names[collective], algorithm_names[name],
                       algorithm_names.front()));
  }
  overrides[collective] = algorithm;
}

}  // namespace

Overrides parse_overrides(std::string_view text) {
  Overrides overrides;
  for (std::size_t first = 0; !text.empty() && first <= text.size();) {
    const std::size_t end = std::min(text.find(',', first), text.size());
    apply_entry(text.substr(first, end - first), overrides);
    first = end + 1;
  }
  return overrides;
}

}  // namespace boltccl::collectives
