#pragma once

#include <memory>

#include "thunderbolt/striped_link.hpp"
#include "thunderbolt/transport.hpp"

namespace boltccl::thunderbolt {

// Opens the cables between two hosts, rebuilding or falling back until each passes its warm-up.
// `setbacks`, if given, gets the cause of each rebuild.
std::unique_ptr<StripedLink> open_link(Pairing& pairing, const Options& options,
                                       std::vector<std::string>* setbacks = nullptr);

}  // namespace boltccl::thunderbolt
