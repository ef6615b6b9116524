#pragma once

#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace boltccl::platform {

// An IPv6 address, or an IPv4 one in its mapped form.
struct Ip {
  std::array<std::uint8_t, 16> bytes{};

  static Ip loopback();
  [[nodiscard]] bool is_v4() const;
  [[nodiscard]] bool is_loopback() const;
  bool operator==(const Ip&) const = default;
};

// Where a stream socket listens: an IP address and port, or a name on this host.
class Address {
 public:
  Address() = default;
  Address(const Ip& ip, std::uint16_t port);
  Address(const sockaddr* address, socklen_t length);

  // Every interface, by IPv4 and, where the system has it, IPv6.
  static Address any(std::uint16_t port);
  // A Unix-domain address. `name` is short and is a valid file name.
  static Address local(std::string_view name);
  // Throws Error(BOLTCCL_INVALID_SETTING) if the host is unknown.
  static std::vector<Address> resolve(const std::string& host, std::uint16_t port);

  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage_); }
  [[nodiscard]] socklen_t length() const { return length_; }
  [[nodiscard]] int family() const { return storage_.ss_family; }
  [[nodiscard]] Ip ip() const;
  [[nodiscard]] std::uint16_t port() const;
  [[nodiscard]] std::string text() const;
  // The file that a listener on this address creates, if any.
  [[nodiscard]] std::string file() const;

 private:
  template <class Form>
  [[nodiscard]] const Form& as() const {
    return *reinterpret_cast<const Form*>(&storage_);
  }

  sockaddr_storage storage_{};
  socklen_t length_ = 0;
};

bool is_ip_literal(const std::string& host);

struct InterfaceAddress {
  std::string name;
  Ip ip;
  Ip mask;
  double rate = 0;  // bytes a second, or 0 if the system does not tell

  [[nodiscard]] bool shares_subnet(const Ip& other) const;
};

// Of the interfaces that are up. IPv6 link-local addresses mean nothing to a peer, and are omitted.
std::vector<InterfaceAddress> interface_addresses();

}  // namespace boltccl::platform
