#include "platform/rdma.hpp"

#include <net/if.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#ifdef __APPLE__
#include <sys/sockio.h>
#include <sys/sysctl.h>
#endif

#include "platform/descriptor.hpp"
#include "platform/waiting.hpp"

namespace boltccl::platform {

#ifdef __APPLE__

VerbsLibrary verbs_library() {
  return {"/usr/lib/librdma.dylib", "RDMA over Thunderbolt needs macOS 26.2 or later"};
}

bool trusts_long_rdma_messages() {
  std::array<char, 32> text = {};
  std::size_t length = text.size() - 1;
  if (::sysctlbyname("kern.osproductversion", text.data(), &length, nullptr, 0) != 0) return true;
  const std::string_view version = text.data();
  return version != "26.2" && !version.starts_with("26.2.");
}

namespace {

bool ask_for_carrier(const Descriptor& socket, const std::string& interface) {
  constexpr int active = 2;  // IFM_ACTIVE, whose header some cross toolchains lack
  ifmediareq request = {};
  interface.copy(request.ifm_name, IFNAMSIZ - 1);
  return ::ioctl(socket.get(), SIOCGIFMEDIA, &request) == 0 && (request.ifm_status & active) != 0;
}

bool bind_to_interface(const Descriptor& socket, const std::string& interface) {
  const unsigned index = ::if_nametoindex(interface.c_str());
  return index != 0 &&
         ::setsockopt(socket.get(), IPPROTO_IP, IP_BOUND_IF, &index, sizeof index) == 0;
}

}  // namespace

#else

VerbsLibrary verbs_library() {
  return {"libibverbs.so.1", "Install rdma-core's libibverbs and its providers"};
}

bool trusts_long_rdma_messages() { return true; }

namespace {

bool ask_for_carrier(const Descriptor& socket, const std::string& interface) {
  ifreq request = {};
  interface.copy(request.ifr_name, IFNAMSIZ - 1);
  return ::ioctl(socket.get(), SIOCGIFFLAGS, &request) == 0 &&
         (request.ifr_flags & IFF_RUNNING) != 0;
}

bool bind_to_interface(const Descriptor& socket, const std::string& interface) {
  return ::setsockopt(socket.get(), SOL_SOCKET, SO_BINDTODEVICE, interface.c_str(),
                      interface.size()) == 0;
}

}  // namespace

#endif

bool has_carrier(const std::string& interface) {
  const Descriptor socket(::socket(AF_INET, SOCK_DGRAM, 0));
  // Running out of descriptors says nothing about the cable.
  return !socket || ask_for_carrier(socket, interface);
}

void prime_neighbour(const std::string& interface, const Address& peer) {
  const Descriptor socket(::socket(AF_INET, SOCK_DGRAM, 0));
  const char knock = 0;
  if (socket && bind_to_interface(socket, interface) &&
      ::connect(socket.get(), peer.get(), peer.length()) == 0 &&
      ::send(socket.get(), &knock, 1, 0) == 1) {
    wait_for(socket.get(), POLLIN, deadline_after(std::chrono::milliseconds(20)));
  }
}

}  // namespace boltccl::platform
