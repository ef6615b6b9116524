#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace boltccl::command::doctor {

// An IPv4 address, with the length of its subnet's prefix.
struct Network {
  std::uint32_t address = 0;
  int prefix = 32;

  // Reads "10.1.2.3" and "10.1.2.3/24".
  static std::optional<Network> parse(std::string_view text);
  // Also reads a routing table's short forms, "10.1.2" and "10.1/20".
  static std::optional<Network> parse_route(std::string_view text);

  [[nodiscard]] std::uint32_t mask() const { return prefix == 0 ? 0 : ~0U << (32 - prefix); }
  [[nodiscard]] std::uint32_t first() const { return address & mask(); }
  [[nodiscard]] std::uint32_t last() const { return address | ~mask(); }
  [[nodiscard]] bool holds(const Network& other) const {
    return (other.address & mask()) == first();
  }
  [[nodiscard]] bool overlaps(const Network& other) const {
    return holds(other) || other.holds(*this);
  }
  [[nodiscard]] bool is_loopback() const { return address >> 24 == 127; }
  [[nodiscard]] bool is_self_assigned() const { return address >> 16 == 0xa9fe; }
  [[nodiscard]] std::string text() const;
};

std::string dotted(std::uint32_t address);

// An IPv6 address in the one form that compares, without any zone or prefix; "" if it is none.
std::string shortest_ipv6(std::string_view text);

}  // namespace boltccl::command::doctor
