#pragma once

#include "support/host.hpp"
#include "troupe.hpp"

namespace boltccl::testing {

// Three hosts, with a network for each pair. In a chain, only host 0 joins the other two.
class Triangle {
 public:
  enum Shape : std::uint8_t { whole, chain };

  explicit Triangle(Shape shape = whole) {
    hosts[0].cable_to(hosts[1], "10.77.1.", "/24");
    hosts[0].cable_to(hosts[2], "10.77.2.", "/24");
    if (shape == whole) hosts[1].cable_to(hosts[2], "10.77.3.", "/24");
  }

  [[nodiscard]] Troupe start(Seconds timeout) const {
    const auto place = [this](int puppet, Command& command, Variables& /*variables*/) {
      command = hosts.at(puppet).inside(command);
    };
    return Troupe::joined({Fabric::tcp, 3, timeout, {}, place, true});
  }

  std::array<Host, 3> hosts;
};

}  // namespace boltccl::testing
