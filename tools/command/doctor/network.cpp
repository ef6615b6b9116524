#include "command/doctor/network.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "command/doctor/text.hpp"

namespace boltccl::command::doctor {

std::optional<Network> Network::parse(std::string_view text) {
  return std::ranges::count(text, '.') == 3 ? parse_route(text) : std::nullopt;
}

std::optional<Network> Network::parse_route(std::string_view text) {
  const std::size_t slash = text.find('/');
  const Words octets = split(text.substr(0, slash), ".");
  if (octets.size() > 4 || std::ssize(octets) != std::ranges::count(text, '.') + 1) {
    return std::nullopt;
  }
  Network network{0, 0};
  for (const std::string& octet : octets) {
    const unsigned value = number_in(octet).value_or(256);
    if (value > 255) return std::nullopt;
    network.prefix += 8;
    network.address |= value << (32 - network.prefix);
  }
  if (slash == std::string_view::npos) return network;
  const unsigned length = number_in(text.substr(slash + 1)).value_or(33);
  if (length > 32) return std::nullopt;
  return Network{network.address, static_cast<int>(length)};
}

std::string Network::text() const { return fmt::format("{}/{}", dotted(address), prefix); }

std::string dotted(std::uint32_t address) {
  return fmt::format("{}.{}.{}.{}", address >> 24, address >> 16 & 255, address >> 8 & 255,
                     address & 255);
}

std::string shortest_ipv6(std::string_view text) {
  in6_addr address{};
  const std::string bare(text.substr(0, text.find_first_of("%/")));
  if (::inet_pton(AF_INET6, bare.c_str(), &address) != 1) return "";
  std::array<char, INET6_ADDRSTRLEN> shortest{};
  return ::inet_ntop(AF_INET6, &address, shortest.data(), shortest.size());
}

}  // namespace boltccl::command::doctor
