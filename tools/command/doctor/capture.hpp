// What the hosts' own commands printed, not yet understood. docs/cabling.md gives the layout.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "command/doctor/text.hpp"
#include "platform/clock.hpp"

namespace boltccl::command::doctor {

inline constexpr std::size_t most_hosts = 16;
inline constexpr std::size_t most_file_bytes = std::size_t{1} << 20;

struct Probe {
  const char* file;
  const char* command;
};

namespace probe {
inline constexpr Probe ports{"system_profiler.json", "system_profiler SPThunderboltDataType -json"};
inline constexpr Probe names{"hardware_ports.txt", "networksetup -listallhardwareports"};
inline constexpr Probe devices{"ibv_devices.txt", "ibv_devices"};
inline constexpr Probe states{"ibv_devinfo.txt", "ibv_devinfo -v"};
inline constexpr Probe interfaces{"ifconfig.txt", "ifconfig"};
inline constexpr Probe rdma{"rdma_ctl.txt", "rdma_ctl status"};
inline constexpr Probe version{"sw_vers.txt", "sw_vers"};
inline constexpr Probe system{"uname.txt", "uname -s"};
inline constexpr Probe routes{"routes.txt", "netstat -rn -f inet"};
inline constexpr Probe addresses{"ip_address.txt", "ip -o -4 address"};
inline constexpr Probe login{"ssh_connection.txt", "printenv SSH_CONNECTION"};
inline constexpr std::array all = {ports,   names,  devices, states,    interfaces, rdma,
                                   version, system, routes,  addresses, login};
}  // namespace probe

struct HostCapture {
  // In `failures`: the key for the host as a whole, and the two causes that have a meaning.
  static constexpr const char* whole_host = "host";
  static constexpr const char* hung = "did not finish in time";
  static constexpr const char* absent = "is not installed";

  std::string name;
  std::map<std::string, std::string> files = {};
  std::map<std::string, std::string> failures = {};  // by file: why it is missing
  std::string folder = {};                           // where it was read from, if it was
};
using Capture = std::vector<HostCapture>;

// Runs the probes on every host at once, and gives up on each after `limit`.
Capture gather(const Words& hosts, Seconds limit, std::span<const Probe> probes = probe::all);
// What a script on a host gets on top of its own time, for logging in.
inline constexpr Seconds login_time{20};

Capture load_capture(const std::string& folder);
// Refuses a folder that holds anything, since two captures must not mix.
void require_room_for_capture(const std::string& folder);
// The folder appears whole or not at all.
void save_capture(const Capture& capture, const std::string& folder);

// Replaces names, addresses and serial identifiers in a way that keeps the diagnosis.
Capture redacted(const Capture& capture);

}  // namespace boltccl::command::doctor
