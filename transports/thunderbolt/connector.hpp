#pragma once

#include <memory>

#include "thunderbolt/striped_link.hpp"
#include "thunderbolt/transport.hpp"

namespace boltccl::thunderbolt {

// Opens the cables between two hosts, rebuilding or falling back until each passes its warm-up.
std::unique_ptr<StripedLink> open_link(Pairing& pairing, const Options& options);

}  // namespace boltccl::thunderbolt
