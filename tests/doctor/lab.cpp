#include "lab.hpp"

#include <fmt/core.h>

#include <array>

namespace boltccl::test {

Lab::Lab(int count, int ports) {
  for (int index = 0; index < count; ++index) {
    Mac& mac = macs.emplace_back(Mac{fmt::format("mac{}", index), {}});
    mac.lan = fmt::format("192.168.1.{}", 10 + index);
    for (int port = 1; port <= ports; ++port) mac.ports[port] = {};
  }
}

// Mac a reaches a later Mac b through its port b, and an earlier one through port b + 1.
Lab Lab::mesh(int count, int ports) {
  Lab lab(count, ports);
  for (int a = 0; a < count; ++a) {
    for (int b = a + 1; b < count; ++b) lab.join(a, b, b, a + 1);
  }
  return lab;
}

void Lab::join(int a, int a_port, int b, int b_port) {
  macs[a].ports[a_port] = {b, b_port};
  macs[b].ports[b_port] = {a, a_port};
  macs[a].ports[a_port].address = fmt::format("10.9.{}.1", cables_);
  macs[b].ports[b_port].address = fmt::format("10.9.{}.2", cables_++);
}

void Lab::restart() {
  for (Mac& mac : macs) {
    mac.bridge = true;
    for (auto& [number, socket] : mac.ports) socket.address.clear();
  }
}

std::string Lab::interface_of(int port) {
  constexpr std::array numbers = {0, 1, 6, 2, 11, 4, 3};
  return fmt::format("en{}", numbers.at(port));
}

std::string Lab::identity(int mac, int port) const {
  if (macs[mac].ports.at(port).anonymous) return "";
  return fmt::format(R"("domain_uuid_key" : "5EC2E7{:02}-0000-4000-8000-{:012}", )", mac, port);
}

bool Lab::has_devices(int mac) const {
  return macs[mac].rdma && macs[mac].best_gbps > 40 && macs[mac].version >= "26.2";
}

std::string Lab::attached(const Socket& socket) const {
  std::string item;
  if (socket.peer >= 0 && !socket.blind) {
    item = fmt::format(
        R"({{{}"device_name_key" : "Mac15,14", "services_title" : [{{"protocol_id_key" : 1}}{}]}})",
        identity(socket.peer, socket.peer_port),
        has_devices(socket.peer) ? R"(, {"protocol_id_key" : 64087})" : "");
  }
  if (socket.accessory.empty()) return item;
  return fmt::format(R"({{"device_name_key" : "{}", "_items" : [{}]}})", socket.accessory, item);
}

std::string Lab::profile(int mac) const {
  doctor::Words buses;
  for (const auto& [number, socket] : macs[mac].ports) {
    const std::string item = attached(socket);
    const std::string speed =
        item.empty() ? fmt::format("Up to {}", macs[mac].best_gbps) : std::to_string(socket.gbps);
    buses.insert(buses.begin(), fmt::format(R"(  {{{}{}"device_name_key" : "Mac Studio",
    "switch_uid_key" : "0x05AC5EC2E70000{}{}", "receptacle_1_tag" : {{
      "current_speed_key" : "{} Gb/s", "receptacle_id_key" : "{}",
      "receptacle_status_key" : "receptacle_{}connected"}}}})",
                                            item.empty() ? "" : "\"_items\" : [" + item + "],\n",
                                            identity(mac, number), mac, number, speed, number,
                                            item.empty() ? "no_devices_" : ""));
  }
  return "{\n\"SPThunderboltDataType\" : [\n" + doctor::joined(buses, ",\n") + "\n]\n}\n";
}

std::map<std::string, std::string> Lab::interfaces(int mac) const {
  std::map<std::string, std::string> texts;
  const auto add = [&](const std::string& name, bool up, const std::string& address,
                       const std::string& mask) {
    texts[name] = fmt::format("{}: flags=8863<{}BROADCAST> mtu 1500\n\tether 5e:c2:e7:00:00:0{}\n",
                              name, up ? "UP," : "", mac);
    texts[name] += fmt::format("\tinet6 fe80::5ec2:e7ff:{}%{} prefixlen 64\n", mac, name);
    if (!address.empty()) texts[name] += fmt::format("\tinet {} netmask {}\n", address, mask);
  };
  add("lo0", true, "127.0.0.1", "0xff000000");
  add("en0", true, macs[mac].lan, macs[mac].lan_mask);
  add("bridge0", macs[mac].bridge, "", "");
  for (const auto& [number, socket] : macs[mac].ports) {
    add(interface_of(number), true, socket.address, socket.mask);
    texts["bridge0"] += fmt::format("\tmember: {} flags=3<LEARNING>\n", interface_of(number));
  }
  return texts;
}

doctor::HostCapture Lab::capture_of(int index) const {
  const Mac& mac = macs[index];
  doctor::HostCapture host{mac.name};
  std::string& names = host.files["hardware_ports.txt"];
  std::string& devices = host.files["ibv_devices.txt"];
  std::string states;
  devices = "    device  \t   node GUID\n    ------  \t----------------\n";
  for (const auto& [number, socket] : mac.ports) {
    const std::string interface = interface_of(number);
    names += fmt::format("Hardware Port: Thunderbolt {}\nDevice: {}\n\n", number, interface);
    if (!has_devices(index)) continue;
    const bool active = socket.peer >= 0 && has_devices(socket.peer) && !socket.down;
    devices += fmt::format("    rdma_{}  \t5ec2e7000000000{}\n", interface, number);
    states +=
        fmt::format("hca_id:\trdma_{}\n\tnode_guid:\t5ec2:e700:0000:000{}\n\t\tstate:\t\t{}\n",
                    interface, number, active ? "PORT_ACTIVE (4)" : "PORT_DOWN (1)");
    states += "\t\tGID[  0]:\tfe80::5ec2:e7ff:2\n";
    if (!socket.address.empty()) states += "\t\tGID[  2]:\t::ffff:" + socket.address + '\n';
  }
  names += "Hardware Port: Thunderbolt Bridge\nDevice: bridge0\n";
  if (!states.empty()) host.files["ibv_devinfo.txt"] = states;
  for (const auto& [name, text] : interfaces(index)) host.files["ifconfig.txt"] += text;
  host.files["system_profiler.json"] = profile(index);
  host.files["rdma_ctl.txt"] = mac.rdma ? "enabled\n" : "disabled\n";
  host.files["sw_vers.txt"] = "ProductName:\tmacOS\nProductVersion:\t" + mac.version + '\n';
  return host;
}

doctor::Capture Lab::capture() const {
  doctor::Capture hosts;
  for (int index = 0; index < std::ssize(macs); ++index) hosts.push_back(capture_of(index));
  return hosts;
}

}  // namespace boltccl::test
