#include "command/doctor/outputs.hpp"

#include <algorithm>
#include <bit>
#include <cctype>

namespace boltccl::command::doctor {
namespace {

// The words of each line that has any, and one more that is empty, so that a second always exists.
std::vector<Words> rows_of(const std::string& text) {
  std::vector<Words> rows;
  for (const std::string& line : split(text, "\n")) {
    Words row = words_of(printable(line));
    if (row.empty()) continue;
    row.emplace_back();
    rows.push_back(std::move(row));
  }
  return rows;
}

// Such names go into commands that run as root.
bool is_interface_name(const std::string& name) {
  return !name.empty() && std::isalpha(static_cast<unsigned char>(name.front())) != 0 &&
         std::ranges::all_of(name, [](unsigned char letter) {
           return std::isalnum(letter) || letter == '_' || letter == '-' || letter == '.';
         });
}

// From "inet 10.0.0.1 [--> 10.0.0.2] netmask 0xffffff00"; Linux writes the mask with dots.
std::optional<Network> address_in(const Words& row) {
  std::optional<Network> network = Network::parse(row[1]);
  const auto label = std::ranges::find(row, "netmask");
  if (!network || label == row.end()) return network;
  const std::string& mask = label[1];
  network->prefix =
      std::countl_one(mask.starts_with("0x") ? number_in(mask.substr(2), 16).value_or(~0U)
                                             : Network::parse(mask).value_or(Network{~0U}).address);
  return network;
}

std::optional<Network> mapped_ipv4(const std::string& word) {
  constexpr std::string_view prefix = "::ffff:";
  const std::string address = shortest_ipv6(word);
  return address.starts_with(prefix) ? Network::parse(address.substr(prefix.size())) : std::nullopt;
}

LoginEnd login_end(const std::string& word) {
  const std::size_t percent = word.find('%');
  const std::optional<Network> ipv4 = Network::parse(word);
  return {ipv4 ? ipv4 : mapped_ipv4(word), shortest_ipv6(word),
          percent == std::string::npos ? "" : word.substr(percent + 1)};
}

}  // namespace

bool read_port_names(const std::string& text, Host& host) {
  bool recognised = false;
  std::optional<unsigned> number;
  for (const Words& row : rows_of(text)) {
    if (row[0] == "Hardware" && row[1] == "Port:") {
      recognised = true;
      number = row.size() == 5 && row[2] == "Thunderbolt" ? number_in(row[3]) : std::nullopt;
    } else if (row[0] == "Device:" && number && host.ports && is_interface_name(row[1])) {
      const auto port = std::ranges::find(*host.ports, *number, &Port::number);
      if (port != host.ports->end()) port->interface = row[1];
    }
  }
  return recognised;
}

bool read_devices(const std::string& text, Host& host) {
  for (const Words& row : rows_of(text)) {
    const bool device = row[1].size() == 16 && is_hexadecimal(row[1]);
    if (!host.devices && (device || (row[0] == "device" && row[1] == "node"))) {
      host.devices.emplace();
    }
    if (device) host.devices->try_emplace(row[0]);
  }
  return host.devices.has_value();
}

bool read_device_states(const std::string& text, Host& host) {
  const bool recognised = contains(text, "hca_id:") || contains(text, "No IB devices found");
  if (!recognised) return false;
  if (!host.devices) host.devices.emplace();
  Device* device = nullptr;
  for (const Words& row : rows_of(text)) {
    if (row[0] == "hca_id:") device = &(*host.devices)[row[1]];
    if (device == nullptr) continue;
    if (row[0] == "state:") device->active = row[1] == "PORT_ACTIVE";
    if (!row[0].starts_with("GID[")) continue;
    device->lists_addresses = true;
    for (const std::string& word : row) {
      if (const auto address = mapped_ipv4(word.substr(0, word.find(','))))
        device->addresses.push_back(*address);
    }
  }
  return true;
}

bool read_interfaces(const std::string& text, Host& host) {
  std::map<std::string, Interface> found;
  Interface* current = nullptr;
  for (const Words& row : rows_of(text)) {
    if (row[0].ends_with(':') && row[1].starts_with("flags=")) {
      const std::string name = row[0].substr(0, row[0].find(':'));
      current = is_interface_name(name) ? &found[name] : nullptr;
      if (current != nullptr) current->up = has(split(row[1], "<,>"), "UP");
    }
    if (current == nullptr) continue;
    if (row[0] == "member:") current->members.push_back(row[1]);
    if (row[0] == "inet6" && !shortest_ipv6(row[1]).empty())
      current->ipv6.push_back(shortest_ipv6(row[1]));
    if (row[0] != "inet") continue;
    if (const auto address = address_in(row)) current->addresses.push_back(*address);
  }
  if (!found.empty()) host.interfaces = std::move(found);
  return host.interfaces.has_value();
}

// For a Linux without ifconfig: "2: eth0 inet 10.0.0.1/24 ...".
bool read_addresses(const std::string& text, Host& host) {
  if (host.interfaces) return true;
  for (const Words& row : rows_of(text)) {
    const auto address = row.size() > 4 && row[2] == "inet" ? Network::parse(row[3]) : std::nullopt;
    if (!address) continue;
    if (!host.interfaces) host.interfaces.emplace();
    Interface& facts = (*host.interfaces)[row[1]];
    facts.up = true;
    facts.addresses.push_back(*address);
  }
  return host.interfaces.has_value();
}

bool read_rdma_switch(const std::string& text, Host& host) {
  for (const Words& row : rows_of(lower_case(text))) {
    const std::string& last = row[row.size() - 2];
    if (last == "enabled" || last == "disabled") {
      host.rdma_enabled = last == "enabled" && !has(row, "not");
    }
  }
  return host.rdma_enabled.has_value();
}

bool read_version(const std::string& text, Host& host) {
  for (const Words& row : rows_of(text)) {
    if (row[0] == "ProductVersion:") host.version = row[1];
    if (row[0] == "BuildVersion:") host.build = row[1];
  }
  return !host.version.empty();
}

bool read_system(const std::string& text, Host& host) {
  for (const Words& row : rows_of(text)) {
    if (row.size() == 2 && is_interface_name(row[0])) host.system = row[0];
  }
  return !host.system.empty();
}

// A VPN that takes everything does so with two halves, which claim no network in particular.
bool read_routes(const std::string& text, Host& host) {
  for (const Words& row : rows_of(text)) {
    const auto route = Network::parse_route(row[0]);
    if (route && route->prefix >= 8) host.routes.push_back(*route);
  }
  return !host.routes.empty();
}

// "CLIENT PORT SERVER PORT"
bool read_login(const std::string& text, Host& host) {
  for (const Words& row : rows_of(text)) {
    if (row.size() != 5) continue;
    host.reached_from = login_end(row[0]);
    host.reached_at = login_end(row[2]);
  }
  return host.reached_at.ipv4 || !host.reached_at.ipv6.empty();
}

}  // namespace boltccl::command::doctor
