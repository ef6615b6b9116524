#pragma once

#include <boltccl/transport.hpp>

#include <memory>
#include <string>

#include "settings/settings.hpp"

namespace boltccl::bootstrap {

// Throws Error(BOLTCCL_INVALID_SETTING) unless BOLTCCL_TRANSPORT may be `name`.
void check_transport_name(const std::string& name);

std::shared_ptr<Transport> make_transport(const std::string& name,
                                          const settings::Settings& settings);

}  // namespace boltccl::bootstrap
