#pragma once

#include <boltccl/transport.hpp>

#include <memory>
#include <string>

#include "settings/settings.hpp"
#include "thunderbolt/transport.hpp"

namespace boltccl::bootstrap {

// A built-in transport, or else a plug-in. Throws Error(BOLTCCL_INVALID_SETTING) if it is neither.
std::shared_ptr<Transport> make_transport(const std::string& name,
                                          const settings::Settings& settings);

// What a link of that transport is expected to report, between two ranks that are on `one_machine`
// or have so many `cables`. Throws Error(BOLTCCL_INVALID_SETTING) for a plug-in that does not say.
LinkTraits nominal_traits(const std::string& name, bool one_machine, std::size_t cables);

thunderbolt::Options thunderbolt_options(const settings::Settings& settings);

}  // namespace boltccl::bootstrap
