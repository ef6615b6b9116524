#include "command/doctor/host.hpp"

#include <algorithm>

#include "command/doctor/outputs.hpp"
#include "command/status.hpp"

namespace boltccl::command::doctor {
namespace {

struct Reader {
  Probe probe;
  bool (*read)(const std::string& text, Host& host);
};

// Names are given to ports, so those come first.
constexpr std::array readers = {
    Reader{probe::system, read_system},        Reader{probe::ports, read_ports},
    Reader{probe::names, read_port_names},     Reader{probe::devices, read_devices},
    Reader{probe::states, read_device_states}, Reader{probe::interfaces, read_interfaces},
    Reader{probe::addresses, read_addresses},  Reader{probe::rdma, read_rdma_switch},
    Reader{probe::version, read_version},      Reader{probe::routes, read_routes},
    Reader{probe::login, read_login}};

// Returns why the file told nothing, or "".
std::string read_one(const Reader& reader, const HostCapture& capture, Host& host) {
  const auto file = capture.files.find(reader.probe.file);
  if (file == capture.files.end()) {
    const auto failure = capture.failures.find(reader.probe.file);
    if (failure == capture.failures.end()) return "the file is missing";
    const std::string program = words_of(reader.probe.command).front();
    const bool verbs = program.starts_with("ibv_");
    if (verbs && failure->second == HostCapture::hung) host.hung.push_back(program);
    return program + ' ' + printable(failure->second);
  }
  const std::string text = normalised(file->second);
  if (trimmed(text).empty()) return "it is empty";
  try {
    if (text.find('\0') != std::string::npos) refuse("it is not UTF-8 text; save it as that");
    if (!reader.read(text, host)) refuse("it is not the output of `{}`", reader.probe.command);
    return "";
  } catch (const Error& error) {
    if (capture.folder.empty() || reader.read != read_ports) return printable(error.what());
    refuse("{}/{}: {}", capture.folder, file->first, printable(error.what()));
  }
}

void note_gaps(const std::map<std::string, std::string>& causes, Host& host) {
  const auto note = [&](const Probe& one, bool matters, const char* unknown) {
    const std::string& cause = causes.at(one.file);
    if (matters && !cause.empty()) host.gaps.push_back({one.file, cause, unknown});
  };
  note(probe::interfaces, !host.interfaces, "the bridge, the addresses and the networks in use");
  if (!host.is_mac()) return;
  const bool may_have_devices = host.rdma() == Rdma::on || host.rdma() == Rdma::unknown;
  note(probe::ports, true, "the ports and their cables");
  note(probe::names, true, "which interface and RDMA device each port has");
  note(probe::devices, !host.devices && may_have_devices, "whether there are RDMA devices");
  note(probe::states, may_have_devices, "whether the RDMA ports are active");
  note(probe::rdma, host.rdma() == Rdma::unknown || host.rdma() == Rdma::off_or_thunderbolt4,
       "whether RDMA is enabled");
  note(probe::version, true, "the version of macOS");
}

bool is_before_rdma(const std::string& version) {
  const Words parts = split(version + ".0", ".");
  return parts.size() > 1 && std::pair(number_in(parts[0]).value_or(99),
                                       number_in(parts[1]).value_or(99)) < std::pair(26U, 2U);
}

template <class Value>
const Value* entry_of(const std::optional<std::map<std::string, Value>>& map,
                      const std::string& key) {
  return map && map->contains(key) ? &map->at(key) : nullptr;
}

}  // namespace

bool LoginEnd::is_held_by(const Interface& facts) const {
  if (!ipv4) return has(facts.ipv6, ipv6);
  return std::ranges::count(facts.addresses, ipv4->address, &Network::address) > 0;
}

Rdma Host::rdma() const {
  if (!is_mac()) return Rdma::not_a_mac;
  if (devices && !devices->empty() && rdma_enabled.value_or(true)) return Rdma::on;
  // A slow link may be the cable's doing, but a slow empty port is the Mac's.
  bool fast = false;
  bool slow = false;
  for (const Port& port : ports.value_or(std::vector<Port>())) {
    fast |= port.gbps >= rdma_gbps;
    slow |= !port.connected && port.gbps > 0;
  }
  if (slow && !fast) return Rdma::thunderbolt4;
  if (is_before_rdma(version)) return Rdma::old_macos;
  if (!rdma_enabled.value_or(true)) return Rdma::off;
  if (!devices) return rdma_enabled ? Rdma::on : Rdma::unknown;
  if (rdma_enabled) return fast ? Rdma::no_devices : Rdma::thunderbolt4;
  return fast ? Rdma::off : Rdma::off_or_thunderbolt4;
}

const Device* Host::device(const std::string& device_name) const {
  return entry_of(devices, device_name);
}

const Interface* Host::interface(const std::string& interface_name) const {
  return entry_of(interfaces, interface_name);
}

std::string Host::bridge_of(const Port& port) const {
  if (!interfaces) return "";
  for (const auto& [bridge, facts] : *interfaces) {
    // With no name to look for: macOS puts every port in bridge0.
    const bool holds = port.interface.empty() ? bridge == "bridge0" && !facts.members.empty()
                                              : has(facts.members, port.interface);
    if (facts.up && holds) return bridge;
  }
  return "";
}

bool Host::is_thunderbolt(const std::string& interface_name) const {
  const Interface* facts = interface(interface_name);
  return ports && std::ranges::any_of(*ports, [&](const Port& port) {
           return port.interface == interface_name ||
                  (facts != nullptr && has(facts->members, port.interface));
         });
}

Host read_host(const HostCapture& capture) {
  Host host;
  host.name = capture.name;
  if (capture.failures.contains(HostCapture::whole_host)) {
    host.unreachable = printable(capture.failures.at(HostCapture::whole_host));
    return host;
  }
  std::map<std::string, std::string> causes;
  for (const Reader& reader : readers) causes[reader.probe.file] = read_one(reader, capture, host);
  note_gaps(causes, host);
  return host;
}

}  // namespace boltccl::command::doctor
