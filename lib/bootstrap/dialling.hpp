#pragma once

#include <optional>
#include <string>
#include <vector>

#include "control/handshake.hpp"
#include "platform/socket.hpp"

namespace boltccl::bootstrap {

// This host's addresses that other hosts might reach. `interfaces` is as BOLTCCL_INTERFACE.
std::vector<platform::Ip> public_addresses(const std::string& interfaces);

// Which of another host's addresses to try, best first: one that is `known` to work for some
// rank, and those on a subnet of ours. Only for want of both, the others.
std::vector<platform::Address> routes_to(const std::vector<platform::Ip>& theirs,
                                         std::optional<platform::Ip> known, std::uint16_t port);

// Connects to the first address that proves the key, or throws the most telling failure.
platform::Socket dial(const std::vector<platform::Address>& addresses, const control::Key& key,
                      const control::Introduction& guest);

}  // namespace boltccl::bootstrap
