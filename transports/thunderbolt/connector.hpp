#pragma once

#include <functional>
#include <memory>

#include "thunderbolt/striped_link.hpp"
#include "thunderbolt/symptom.hpp"
#include "thunderbolt/transport.hpp"

namespace boltccl::thunderbolt {

// Hears the cause of each rebuild before it begins, and may throw to prevent it.
using OnSetback = std::function<void(const Fault&)>;

// Opens the cables between two hosts, rebuilding or falling back until each passes its warm-up.
std::unique_ptr<StripedLink> open_link(Pairing& pairing, const Options& options,
                                       const OnSetback& on_setback = {});

}  // namespace boltccl::thunderbolt
