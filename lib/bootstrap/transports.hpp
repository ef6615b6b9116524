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

thunderbolt::Options thunderbolt_options(const settings::Settings& settings);

}  // namespace boltccl::bootstrap
