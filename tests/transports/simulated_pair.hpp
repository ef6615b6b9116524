// Two simulated Macs in one process, with a Thunderbolt transport each.
#pragma once

#include "sim/cluster.hpp"
#include "support/catch.hpp"
#include "thunderbolt/transport.hpp"
#include "traffic.hpp"

namespace boltccl::contract {

inline sim::Spec two_macs(int cables = 1, std::vector<sim::Fault> faults = {}) {
  sim::Spec spec = sim::mesh(2, cables);
  spec.faults = std::move(faults);
  return spec;
}

// A device that an earlier test lost stays parked under its name.
inline sim::Spec with_fresh_names(sim::Spec spec) {
  static int next_device = 2;
  spec.unique_names = true;
  spec.abort_on_violation = false;
  spec.first_device = next_device;
  next_device += 2 * static_cast<int>(spec.cables.size());
  return spec;
}

class SimulatedPair {
 public:
  explicit SimulatedPair(sim::Spec spec, thunderbolt::Options base = {},
                         std::chrono::duration<double> timeout = patience)
      : cluster(with_fresh_names(std::move(spec))),
        endpoints(endpoints_of(cluster.spec())),
        meeting(endpoints, timeout),
        options(on_simulator(std::move(base))),
        transports{thunderbolt::make_transport(options), thunderbolt::make_transport(options)} {
    cluster.enter();
  }

  ~SimulatedPair() {
    for (const sim::Violation& violation : cluster.violations()) FAIL_CHECK(violation.message);
  }

  Ends open() { return {*transports[0], *transports[1], meeting}; }

  // The error that connecting ends in, which must be the same at both ends.
  std::string refusal() { return refusal(meeting); }
  std::string refusal(Meeting& place) {
    const auto connect = [&](int side, Pairing& pairing) -> std::string {
      try {
        transports[side]->connect(pairing);
      } catch (const Error& error) {
        return error.code() == BOLTCCL_LINK_FAILED ? error.what() : "the wrong code";
      }
      return "connected";
    };
    auto outcomes = place.run(connect);
    std::string message = outcomes[0].get();
    CHECK(message == outcomes[1].get());
    return message;
  }

  [[nodiscard]] std::string end_name(int side, int cable = 0) const {
    return endpoints[side].devices[cable] + " on " + endpoints[side].host;
  }

  sim::Cluster cluster;
  std::array<Endpoint, 2> endpoints;
  Meeting meeting;
  thunderbolt::Options options;
  std::array<std::unique_ptr<Transport>, 2> transports;

 private:
  static std::array<Endpoint, 2> endpoints_of(const sim::Spec& spec) {
    std::array<Endpoint, 2> ends = {{{0, "ada", {}}, {1, "bob", {}}}};
    for (const sim::Cable& cable : spec.cables) {
      for (const int side : {0, 1}) ends[side].devices.push_back(cable.devices[side]);
    }
    return ends;
  }

  static thunderbolt::Options on_simulator(thunderbolt::Options base) {
    if (base.verbs_library.empty()) base.verbs_library = sim::find_library();
    base.warm_up_patience = std::chrono::milliseconds(30);
    return base;
  }
};

inline void check_mentions(const std::string& text, const std::vector<std::string>& parts) {
  for (const std::string& part : parts) {
    CAPTURE(text, part);
    CHECK(text.find(part) != std::string::npos);
  }
}

}  // namespace boltccl::contract
