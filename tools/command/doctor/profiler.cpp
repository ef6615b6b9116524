// Reads `system_profiler SPThunderboltDataType -json`.
#include <algorithm>

#include "command/doctor/outputs.hpp"
#include "command/status.hpp"
#include "settings/json_file.hpp"

namespace boltccl::command::doctor {
namespace {

using Node = nlohmann::json;

constexpr std::size_t most_ports = 32;
constexpr std::size_t most_attached = 64;
// The service that a Mac is seen to offer its peers only while it has RDMA on.
constexpr std::string_view rdma_protocol = "64087";

std::string text_at(const Node& node, const char* key) {
  if (!node.contains(key)) return "";
  if (node[key].is_number()) return node[key].dump();
  return node[key].is_string() ? trimmed(printable(node[key].get<std::string>())) : "";
}

Node list_at(const Node& node, const char* key) {
  if (!node.contains(key) || node[key].is_null()) return Node::array();
  if (!node[key].is_array()) refuse("{}: expected a list, found {}", key, node[key].type_name());
  return node[key];
}

// From "80 Gb/s", "Up to 120 Gb/s" or "Up to 40 Gb/s x1".
unsigned gbps_in(const std::string& speed) {
  for (const std::string& word : split(speed, " G")) {
    if (const auto number = number_in(word)) return *number;
  }
  return 0;
}

// Disks and docks have neither an identity nor services.
void read_attached(const Node& parent, const std::string& dock, Port& port) {
  for (const Node& item : list_at(parent, "_items")) {
    if (port.peers.size() + port.accessories.size() == most_attached) {
      refuse("port {} has more than {} devices", port.number, most_attached);
    }
    Peer peer{lower_case(text_at(item, "domain_uuid_key")), text_at(item, "device_name_key"), dock};
    if (peer.model.empty()) peer.model = text_at(item, "_name");
    if (peer.model.empty()) peer.model = "device";
    if (peer.identity.empty() && !item.contains("services_title")) {
      port.accessories.push_back(peer.model);
      read_attached(item, dock.empty() ? peer.model : dock, port);
      continue;
    }
    for (const Node& service : list_at(item, "services_title")) {
      peer.offers_rdma |= text_at(service, "protocol_id_key") == rdma_protocol;
    }
    port.peers.push_back(peer);
  }
}

Port read_port(const Node& bus, std::size_t index) {
  const Node socket = bus.contains("receptacle_1_tag") ? bus["receptacle_1_tag"] : Node();
  const std::optional<unsigned> number = number_in(text_at(socket, "receptacle_id_key"));
  if (!number) refuse("entry {} has no port number in receptacle_1_tag.receptacle_id_key", index);
  Port port;
  port.number = *number;
  port.identity = lower_case(text_at(bus, "domain_uuid_key"));
  port.gbps = gbps_in(text_at(socket, "current_speed_key"));
  read_attached(bus, "", port);
  port.connected = text_at(socket, "receptacle_status_key") == "receptacle_connected" ||
                   !port.peers.empty() || !port.accessories.empty();
  return port;
}

// Blanks pasted prompts before and after the object, so that an error's line number stays true.
std::string without_prompts(std::string text) {
  const std::size_t key = text.find("\"SPThunderboltDataType\"");
  if (key == std::string::npos) return text;
  const std::size_t line = text.find("\n{");
  const bool starts_well = trimmed(text).starts_with('{');
  const std::size_t begin = line < key && !starts_well ? line + 1 : text.find('{');
  for (std::size_t at = 0; at < std::min(begin, key); ++at) {
    if (text[at] != '\n') text[at] = ' ';
  }
  return text.substr(0, text.rfind('}') + 1);
}

}  // namespace

bool read_ports(const std::string& text, Host& host) {
  if (!contains(text, "}") && !contains(text, "{")) return false;
  const Node root = settings::parse_json(contains(text, "}") ? without_prompts(text) : text);
  if (!root.contains("SPThunderboltDataType")) return false;
  std::vector<Port> ports;
  for (const Node& bus : list_at(root, "SPThunderboltDataType")) {
    if (ports.size() == most_ports) refuse("it lists more than {} ports", most_ports);
    Port port = read_port(bus, ports.size());
    if (std::ranges::count(ports, port.number, &Port::number) > 0) {
      refuse("it lists port {} twice", port.number);
    }
    ports.push_back(std::move(port));
    host.model = text_at(bus, "device_name_key");
  }
  std::ranges::sort(ports, {}, &Port::number);
  host.ports = std::move(ports);
  return true;
}

}  // namespace boltccl::command::doctor
