// Which networks carry a pair's data. Nothing is sent to the addresses here.
#include "bootstrap/dialling.hpp"
#include "platform/fail.hpp"
#include "support/catch.hpp"

using namespace boltccl;
using bootstrap::data_routes;
using bootstrap::Outlet;

namespace {

constexpr double gigabit = 1e9 / 8;

platform::Ip ip(const std::string& text) { return platform::Address::resolve(text, 0)[0].ip(); }

platform::InterfaceAddress own(const char* name, const char* address, double gigabits) {
  const char* mask = ip(address).is_v4() ? "255.255.255.0" : "ffff:ffff:ffff:ffff::";
  return {name, ip(address), ip(mask), gigabits * gigabit};
}

Outlet theirs(const char* name, const char* address, double gigabits) {
  return {ip(address), name, gigabits * gigabit};
}

std::string text_of(const std::vector<Outlet>& routes) {
  std::string text;
  for (const Outlet& route : routes) {
    text +=
        fmt::format("{}{}={:g}", text.empty() ? "" : " ", route.interface, route.rate / gigabit);
  }
  return text;
}

}  // namespace

TEST_CASE("a pair uses every network that both hosts are on, at the slower end's rate") {
  CHECK(text_of(data_routes(
            {own("a", "10.0.1.1", 10), own("b", "10.0.2.1", 10), own("c", "10.0.3.1", 10)},
            {theirs("x", "10.0.2.2", 5), theirs("y", "10.0.1.2", 40), theirs("z", "10.0.4.2", 10)},
            {})) == "y=10 x=5");
}

TEST_CASE("a far slower network is left out") {
  CHECK(text_of(data_routes({own("a", "10.0.1.1", 10), own("b", "10.0.2.1", 1)},
                            {theirs("x", "10.0.1.2", 10), theirs("y", "10.0.2.2", 1)}, {})) ==
        "x=10");
}

TEST_CASE("a network's rate is divided among the hosts that share it") {
  const std::vector<std::vector<Outlet>> others = {{theirs("e", "10.0.1.3", 9)},
                                                   {theirs("e", "10.0.1.4", 9)}};
  CHECK(text_of(data_routes({own("switch", "10.0.1.1", 9), own("cable", "10.0.2.1", 10)},
                            {theirs("switch", "10.0.1.2", 9), theirs("cable", "10.0.2.2", 10)},
                            others)) == "cable=10 switch=3");
}

TEST_CASE("an interface with several addresses is one route, by IPv4") {
  const auto routes = data_routes({own("a", "fd00::1", 10), own("a", "10.0.1.1", 10)},
                                  {theirs("x", "fd00::2", 10), theirs("x", "10.0.1.2", 10)}, {});
  REQUIRE(routes.size() == 1);
  CHECK(routes[0].ip == ip("10.0.1.2"));
}

TEST_CASE("an address that both hosts have leads nowhere") {
  CHECK(data_routes({own("bridge", "172.17.0.1", 10)}, {theirs("bridge", "172.17.0.1", 10)}, {})
            .empty());
}

TEST_CASE("a network that reports no rate yields to a fast one, and otherwise has none") {
  const std::vector peer = {theirs("wifi", "10.0.1.2", 0), theirs("wire", "10.0.2.2", 1)};
  CHECK(text_of(data_routes({own("wifi", "10.0.1.1", 0), own("wire", "10.0.2.1", 1)}, peer, {})) ==
        "wire=1");
  CHECK(text_of(data_routes({own("wifi", "10.0.1.1", 0)}, peer, {})) == "wifi=0");
}

TEST_CASE("among networks that report no rate, one that is shared yields") {
  const std::vector ours = {own("wifi", "10.0.1.1", 0), own("cable", "10.0.2.1", 0)};
  const std::vector peer = {theirs("wifi", "10.0.1.2", 0), theirs("cable", "10.0.2.2", 0)};
  CHECK(text_of(data_routes(ours, peer, {{theirs("wifi", "10.0.1.3", 0)}})) == "cable=0");
}

TEST_CASE("two ports on one subnet make one route") {
  const std::vector ours = {own("a", "10.0.1.1", 1), own("b", "10.0.1.2", 1)};
  CHECK(text_of(data_routes(ours, {theirs("a", "10.0.1.3", 1), theirs("b", "10.0.1.4", 1)}, {})) ==
        "a=1");
}

TEST_CASE("BOLTCCL_INTERFACE may declare an interface's rate") {
  const auto all = platform::interface_addresses();
  const auto loopback = std::ranges::find_if(all, [](auto& each) { return each.ip.is_loopback(); });
  REQUIRE(loopback != all.end());
  const std::vector<Outlet> outlets = bootstrap::own_outlets("absent," + loopback->name + "=2.5");
  REQUIRE_FALSE(outlets.empty());
  CHECK(outlets[0].rate == 2.5 * gigabit);
  for (const char* rate : {"=", "=fast", "=0", "=-1", "=1e9"}) {
    CHECK_THROWS_AS(bootstrap::own_outlets(loopback->name + rate), Error);
  }
}
