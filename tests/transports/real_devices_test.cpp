// The Thunderbolt transport on the system's own verbs library, such as Linux's with Soft-RoCE.
#include <cstdlib>
#include <sstream>

#include "contract.hpp"
#include "platform/rdma.hpp"
#include "platform/waiting.hpp"
#include "thunderbolt/transport.hpp"

using namespace boltccl;

// BOLTCCL_TEST_CABLES names both ends of each cable, all on this host: "rxe01 rxe10 ...".
TEST_CASE("Thunderbolt keeps the contract on real devices") {
  const char* cables = std::getenv("BOLTCCL_TEST_CABLES");
  if (!cables) {
    WARN("skipped: BOLTCCL_TEST_CABLES names no RDMA devices");
    return;
  }
  std::array<Endpoint, 2> endpoints = {{{0, "here", {}}, {1, "here", {}}}};
  std::istringstream names(cables);
  for (std::string first, second; names >> first >> second;) {
    endpoints[0].devices.push_back(first);
    endpoints[1].devices.push_back(second);
  }
  contract::check(*thunderbolt::make_transport(), *thunderbolt::make_transport(), endpoints);
}

TEST_CASE("an interface is watched and greeted by its name") {
  const auto addresses = platform::interface_addresses();
  const auto loopback =
      std::ranges::find(addresses, platform::Ip::loopback(), &platform::InterfaceAddress::ip);
  REQUIRE(loopback != addresses.end());
  CHECK_FALSE(platform::has_carrier("nonesuch0"));

  const platform::Descriptor listener(::socket(AF_INET, SOCK_DGRAM, 0));
  const platform::Address any_port(loopback->ip, 0);
  REQUIRE(::bind(listener.get(), any_port.get(), any_port.length()) == 0);
  sockaddr_storage bound = {};
  socklen_t length = sizeof bound;
  REQUIRE(::getsockname(listener.get(), reinterpret_cast<sockaddr*>(&bound), &length) == 0);
  platform::prime_neighbour(loopback->name, {reinterpret_cast<sockaddr*>(&bound), length});
  CHECK(platform::wait_for(listener.get(), POLLIN, deadline_after(contract::patience)));
}
