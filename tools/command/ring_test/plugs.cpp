#include "command/ring_test/plugs.hpp"

#include <algorithm>
#include <sstream>

#include "command/doctor/findings.hpp"
#include "command/remote/shell.hpp"

namespace boltccl::command::ring_test {
namespace {

constexpr std::array port_probes = {doctor::probe::ports, doctor::probe::names,
                                    doctor::probe::interfaces};
constexpr Seconds time_to_look{10};

doctor::Capture gather_captures(const Communicator& comm, const doctor::HostCapture& mine,
                                const Survey& survey) {
  std::string texts;
  for (const doctor::Probe& probe : port_probes) {
    const auto file = mine.files.find(probe.file);
    if (file != mine.files.end()) texts += file->second.substr(0, file->second.find('\0'));
    texts += '\0';
  }
  std::istringstream all(gather_text(comm, texts));
  doctor::Capture capture;
  for (const Host& host : survey.hosts) {
    capture.push_back({host.name});
    for (const doctor::Probe& probe : port_probes)
      std::getline(all, capture.back().files[probe.file], '\0');
  }
  return capture;
}

// Null if it is unknown. The first rank of a Mac stands for its others.
const doctor::Port* port_of(const doctor::Cluster& cluster, const End& end) {
  const doctor::Host& listed = cluster.hosts()[end.rank];
  const doctor::Host& host = listed.same_as ? *listed.same_as : listed;
  if (!host.ports) return nullptr;
  const auto port = std::ranges::find(*host.ports, end.device, &doctor::Port::device);
  return port == host.ports->end() ? nullptr : &*port;
}

const doctor::End* far_end_of(const doctor::Cluster& cluster, const doctor::Port* port) {
  for (const doctor::Cable& cable : cluster.cables()) {
    if (!cable.is_agreed()) continue;
    for (const int side : {0, 1}) {
      if (cable.ends[side].port == port) return &cable.ends[1 - side];
    }
  }
  return nullptr;
}

}  // namespace

doctor::HostCapture look_at_own_ports() {
  return doctor::gather({std::string(remote::this_machine)}, time_to_look, port_probes).front();
}

void identify_plugs(const Communicator& comm, const doctor::HostCapture& mine, Survey& survey) {
  const doctor::Cluster cluster(gather_captures(comm, mine, survey));
  for (Link& link : survey.links) {
    for (const int side : {0, 1}) {
      const doctor::Port* port = port_of(cluster, link.ends[side]);
      if (port == nullptr) continue;
      link.ends[side].port = port->number;
      const doctor::End* far = far_end_of(cluster, port);
      if (far == nullptr || far->port->interface.empty() ||
          far->port == port_of(cluster, link.ends[1 - side]))
        continue;
      link.leads_to[side] = End{far->host->index, far->port->device(), far->port->number};
    }
  }
  for (const doctor::Finding& finding : doctor::examine(cluster)) {
    if (finding.code == "bridge-loop")
      survey.bridge_loops.push_back({finding.message, finding.fix});
  }
}

}  // namespace boltccl::command::ring_test
