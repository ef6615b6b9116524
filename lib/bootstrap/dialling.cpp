#include "bootstrap/dialling.hpp"

#include <algorithm>

#include "platform/fail.hpp"

namespace boltccl::bootstrap {
namespace {

// Long enough for a lost SYN to be sent again.
constexpr Seconds connect_patience{2.5};
constexpr Seconds handshake_patience{10};

}  // namespace

std::vector<platform::Ip> public_addresses(const std::string& interfaces) {
  std::vector<platform::Ip> addresses;
  for (const platform::InterfaceAddress& own : platform::interface_addresses()) {
    const bool listed = ("," + interfaces + ",").find("," + own.name + ",") != std::string::npos;
    if (interfaces.empty() ? !own.ip.is_loopback() : listed) addresses.push_back(own.ip);
  }
  if (addresses.empty() && !interfaces.empty()) {
    fail(BOLTCCL_INVALID_SETTING, "BOLTCCL_INTERFACE is '{}', but no such interface has an address",
         interfaces);
  }
  std::ranges::stable_partition(addresses, &platform::Ip::is_v4);
  return addresses;
}

std::vector<platform::Address> routes_to(const std::vector<platform::Ip>& theirs,
                                         std::optional<platform::Ip> known, std::uint16_t port) {
  const std::vector<platform::InterfaceAddress> ours = platform::interface_addresses();
  std::vector<platform::Address> near;
  std::vector<platform::Address> far;
  if (known) near.emplace_back(*known, port);
  for (const platform::Ip& ip : theirs) {
    // Container bridges give many hosts the same address.
    if (ip == known || std::ranges::any_of(ours, [&](auto& own) { return own.ip == ip; })) continue;
    const bool is_near =
        std::ranges::any_of(ours, [&](auto& own) { return own.shares_subnet(ip); });
    (is_near ? near : far).emplace_back(ip, port);
  }
  return near.empty() ? far : near;
}

platform::Socket dial(const std::vector<platform::Address>& addresses, const control::Key& key,
                      const control::Introduction& guest) {
  std::optional<Error> failure;
  for (const platform::Address& address : addresses) {
    try {
      auto socket = platform::Socket::connect(address, deadline_after(connect_patience));
      control::introduce(socket, key, guest, deadline_after(handshake_patience));
      return socket;
    } catch (const Error& error) {
      if (!failure || error.code() == BOLTCCL_MISMATCH) failure = error;
    }
  }
  throw failure.value_or(Error(BOLTCCL_SYSTEM_ERROR, "the host has no address to connect to"));
}

}  // namespace boltccl::bootstrap
