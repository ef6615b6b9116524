#include <nlohmann/json.hpp>

#include "command/doctor/addressing.hpp"
#include "command/doctor/report.hpp"
#include "command/doctor/shape.hpp"

namespace boltccl::command::doctor {
namespace {

using Json = nlohmann::ordered_json;

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string dumped(const Json& value) {
  return value.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

template <class Item, class Convert>
Json list_of(const std::vector<Item>& items, Convert convert) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(convert(item));
  return list;
}

Json place_json(const End& end) {
  return {{"host", end.host->name}, {"port", end.port ? Json(end.port->number) : Json()}};
}

Json end_json(const Cable& cable, const End& end) {
  const Device* device = end.host->device(end.port->device());
  const std::optional<Network> address = address_of(cable, end).address;
  Json value = place_json(end);
  value["interface"] = or_null(end.port->interface);
  value["device"] = or_null(end.port->device());
  value["active"] = device && device->active ? Json(*device->active) : Json();
  value["address"] = address ? Json(dotted(address->address)) : Json();
  return value;
}

Json port_json(const Port& port) {
  return {{"port", port.number},
          {"interface", or_null(port.interface)},
          {"connected", port.connected},
          {"gbps", port.gbps > 0 ? Json(port.gbps) : Json()},
          {"accessories", port.accessories}};
}

Json gap_json(const Gap& gap) {
  return {{"file", gap.file}, {"cause", gap.cause}, {"what", gap.unknown}};
}

Json host_json(const Host& host) {
  return {{"name", host.name},
          {"reachable", host.unreachable.empty()},
          {"system", or_null(host.system)},
          {"model", or_null(host.model)},
          {"macos", or_null(host.version)},
          {"build", or_null(host.build)},
          {"rdma", name_of(host.rdma())},
          {"ports", host.ports ? list_of(*host.ports, port_json) : Json()},
          {"unknown", list_of(host.gaps, gap_json)}};
}

Json finding_json(const Finding& finding) {
  return {{"severity", name_of(finding.severity)},
          {"code", finding.code},
          {"message", finding.message},
          {"fix", finding.fix},
          {"places", list_of(finding.places, place_json)}};
}

Json missing_json(const MissingCable& cable) {
  return {{"ends", Json::array({place_json(cable.a), place_json(cable.b)})}};
}

Json cell_json(const Words& devices) {
  if (devices.empty()) return {};
  return devices.size() == 1 ? Json(devices.front()) : Json(devices);
}

Json entry_json(const settings::Cabling::Host& host) {
  return {{"ssh", host.ssh}, {"ips", host.ips}, {"rdma", list_of(host.devices, cell_json)}};
}

}  // namespace

std::string json_report(const Cluster& cluster, const Findings& findings) {
  const auto cable_json = [&](const Cable& cable) -> Json {
    const Finding* finding = finding_on(cable, findings);
    return {{"ends", list_of(cable.ends, [&](const End& end) { return end_json(cable, end); })},
            {"gbps", cable.gbps() > 0 ? Json(cable.gbps()) : Json()},
            {"state", finding ? finding->code : "ok"}};
  };
  return dumped({{"format_version", report_format},
                 {"sound", !has_fault(findings)},
                 {"shape", shape_of(cluster)},
                 {"hosts", list_of(cluster.hosts(), host_json)},
                 {"cables", list_of(cluster.cables(), cable_json)},
                 {"missing_cables", list_of(missing_cables(cluster), missing_json)},
                 {"findings", list_of(findings, finding_json)}});
}

std::string json_text(const Hostfile& file) {
  return dumped(
      {{"backend", file.backend}, {"envs", file.envs}, {"hosts", list_of(file.hosts, entry_json)}});
}

}  // namespace boltccl::command::doctor
