#include "platform/address.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>

#include "platform/descriptor.hpp"
#include "platform/fail.hpp"

#ifndef __APPLE__
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#endif

namespace boltccl::platform {
namespace {

constexpr Ip mapped_v4{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}};
constexpr std::size_t v4_start = 12;

Ip ip_of(const sockaddr* address, int family) {
  Ip ip = mapped_v4;
  if (family == AF_INET) {
    std::memcpy(&ip.bytes[v4_start], &reinterpret_cast<const sockaddr_in*>(address)->sin_addr, 4);
  } else {
    std::memcpy(ip.bytes.data(), &reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr, 16);
  }
  return ip;
}

// What precedes a local name. Linux's abstract names leave no file behind.
std::string local_prefix() {
#ifdef __APPLE__
  std::array<char, 1024> folder{};
  if (::confstr(_CS_DARWIN_USER_TEMP_DIR, folder.data(), folder.size()) == 0) {
    fail_system("find the temporary folder");
  }
  return folder.data();
#else
  return {'\0'};
#endif
}

#ifdef __APPLE__
double rate_of(const char* interface, const ifaddrs* all) {
  for (; all != nullptr; all = all->ifa_next) {
    if (all->ifa_addr && all->ifa_addr->sa_family == AF_LINK && all->ifa_data &&
        std::strcmp(all->ifa_name, interface) == 0) {
      // The field has 32 bits, and stops at its largest value.
      const auto bits = static_cast<const if_data*>(all->ifa_data)->ifi_baudrate;
      return bits == UINT32_MAX ? 10e9 / 8 : bits / 8.0;
    }
  }
  return 0;
}
#else
// /sys would describe the namespace that mounted it, which need not be ours.
double rate_of(const char* interface, const ifaddrs* /*all*/) {
  ethtool_cmd answer{};
  answer.cmd = ETHTOOL_GSET;
  ifreq request{};
  std::string_view(interface).copy(request.ifr_name, sizeof request.ifr_name - 1);
  request.ifr_data = reinterpret_cast<char*>(&answer);
  const Descriptor socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (::ioctl(socket.get(), SIOCETHTOOL, &request) != 0) return 0;
  const auto megabits = static_cast<std::int32_t>(ethtool_cmd_speed(&answer));
  return megabits > 0 ? megabits * 1e6 / 8 : 0;
}
#endif

}  // namespace

Ip Ip::loopback() { return {{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 127, 0, 0, 1}}; }

bool Ip::is_v4() const {
  return std::equal(bytes.begin(), bytes.begin() + v4_start, mapped_v4.bytes.begin());
}

bool Ip::is_loopback() const {
  return is_v4() ? bytes[v4_start] == 127 : std::memcmp(bytes.data(), &in6addr_loopback, 16) == 0;
}

Address::Address(const Ip& ip, std::uint16_t port) {
  if (ip.is_v4()) {
    auto& v4 = *reinterpret_cast<sockaddr_in*>(&storage_);
    v4.sin_family = AF_INET;
    v4.sin_port = htons(port);
    std::memcpy(&v4.sin_addr, &ip.bytes[v4_start], 4);
    length_ = sizeof v4;
  } else {
    auto& v6 = *reinterpret_cast<sockaddr_in6*>(&storage_);
    v6.sin6_family = AF_INET6;
    v6.sin6_port = htons(port);
    std::memcpy(&v6.sin6_addr, ip.bytes.data(), 16);
    length_ = sizeof v6;
  }
}

Address::Address(const sockaddr* address, socklen_t length) : length_(length) {
  std::memcpy(&storage_, address, length);
}

Address Address::any(std::uint16_t port) {
  const bool has_v6 = static_cast<bool>(Descriptor(::socket(AF_INET6, SOCK_STREAM, 0)));
  return {has_v6 ? Ip{} : mapped_v4, port};
}

Address Address::local(std::string_view name) {
  const std::string path = local_prefix().append(name);
  sockaddr_un address{};
  if (path.size() >= sizeof address.sun_path) fail_system("name a local socket", ENAMETOOLONG);
  address.sun_family = AF_UNIX;
  path.copy(address.sun_path, path.size());
  return {reinterpret_cast<const sockaddr*>(&address),
          static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size() + 1)};
}

std::vector<Address> Address::resolve(const std::string& host, std::uint16_t port) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    fail(BOLTCCL_INVALID_SETTING, "cannot resolve host '{}': {}", host, ::gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, ::freeaddrinfo);
  std::vector<Address> addresses;
  for (; found != nullptr; found = found->ai_next) {
    addresses.emplace_back(found->ai_addr, found->ai_addrlen);
  }
  return addresses;
}

Ip Address::ip() const { return family() == AF_UNIX ? Ip::loopback() : ip_of(get(), family()); }

std::uint16_t Address::port() const {
  if (family() == AF_UNIX) return 0;
  return ntohs(family() == AF_INET ? as<sockaddr_in>().sin_port : as<sockaddr_in6>().sin6_port);
}

std::string Address::text() const {
  if (family() == AF_UNIX) return "a local socket";
  const Ip address = ip();
  std::array<char, INET6_ADDRSTRLEN> host{};
  if (address.is_v4()) {
    ::inet_ntop(AF_INET, &address.bytes[v4_start], host.data(), host.size());
    return fmt::format("{}:{}", host.data(), port());
  }
  ::inet_ntop(AF_INET6, address.bytes.data(), host.data(), host.size());
  return fmt::format("[{}]:{}", host.data(), port());
}

std::string Address::file() const { return family() == AF_UNIX ? as<sockaddr_un>().sun_path : ""; }

bool is_ip_literal(const std::string& host) {
  in6_addr parsed{};
  return ::inet_pton(AF_INET, host.c_str(), &parsed) == 1 || host.find(':') != std::string::npos;
}

bool InterfaceAddress::shares_subnet(const Ip& other) const {
  for (std::size_t i = 0; i < ip.bytes.size(); ++i) {
    if (((ip.bytes[i] ^ other.bytes[i]) & mask.bytes[i]) != 0) return false;
  }
  return ip.is_v4() == other.is_v4();
}

std::vector<InterfaceAddress> interface_addresses() {
  ifaddrs* entry = nullptr;
  if (::getifaddrs(&entry) != 0) fail_system("list the network interfaces");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(entry, ::freeifaddrs);
  std::vector<InterfaceAddress> addresses;
  for (; entry != nullptr; entry = entry->ifa_next) {
    if (!entry->ifa_addr || !entry->ifa_netmask || !(entry->ifa_flags & IFF_UP)) continue;
    const int family = entry->ifa_addr->sa_family;
    if (family != AF_INET && family != AF_INET6) continue;
    const Ip ip = ip_of(entry->ifa_addr, family);
    if (ip.bytes[0] == 0xfe && (ip.bytes[1] & 0xc0) == 0x80) continue;
    addresses.push_back({entry->ifa_name, ip, ip_of(entry->ifa_netmask, family),
                         rate_of(entry->ifa_name, owner.get())});
  }
  return addresses;
}

}  // namespace boltccl::platform
