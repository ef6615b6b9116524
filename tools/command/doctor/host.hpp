// What is known of one host. Whatever is optional here may be unknown.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "command/doctor/capture.hpp"
#include "command/doctor/network.hpp"

namespace boltccl::command::doctor {

inline constexpr unsigned rdma_gbps = 80;

// A Mac, as a port sees it.
struct Peer {
  std::string identity;  // of its port; may be empty
  std::string model;
  std::string dock;  // what it hangs behind, if anything
  bool offers_rdma = false;
};

struct Port {
  unsigned number = 0;
  std::string identity;  // may be empty
  bool connected = false;
  unsigned gbps = 0;  // of the link, or of an empty port's best; 0 if unknown
  std::vector<Peer> peers;
  Words accessories;
  std::string interface;  // empty if unknown

  [[nodiscard]] std::string device() const { return interface.empty() ? "" : "rdma_" + interface; }
};

struct Device {
  std::optional<bool> active;
  bool lists_addresses = false;
  std::vector<Network> addresses;
};

struct Interface {
  bool up = false;
  std::vector<Network> addresses;
  Words ipv6;     // each in its shortest form, without its zone
  Words members;  // of a bridge
};

// One end of an ssh connection.
struct LoginEnd {
  std::optional<Network> ipv4;
  std::string ipv6;
  std::string zone;  // the server's interface, for a link-local address

  [[nodiscard]] bool is_held_by(const Interface& facts) const;
};

// A file that would have told something.
struct Gap {
  std::string file;
  std::string cause;
  std::string unknown;
};

enum class Rdma : std::uint8_t {
  unknown,
  on,
  off,
  off_or_thunderbolt4,
  no_devices,
  thunderbolt4,
  old_macos,
  not_a_mac
};

struct Host {
  int index = 0;
  std::string name;
  std::string unreachable;  // the cause
  std::string system;       // as uname has it
  std::string model;
  std::string version;
  std::string build;
  std::optional<bool> rdma_enabled;
  std::optional<std::vector<Port>> ports;  // by number
  std::optional<std::map<std::string, Device>> devices;
  std::optional<std::map<std::string, Interface>> interfaces;
  std::vector<Network> routes;
  LoginEnd reached_at;  // by ssh
  LoginEnd reached_from;
  Words hung;  // verbs commands
  std::vector<Gap> gaps;
  const Host* same_as = nullptr;  // an earlier host with the same ports

  [[nodiscard]] bool is_mac() const { return system.empty() || system == "Darwin"; }
  // Whether RDMA can work here, by this host's own account, or else the first reason why not.
  [[nodiscard]] Rdma rdma() const;
  [[nodiscard]] const Device* device(const std::string& device_name) const;
  [[nodiscard]] const Interface* interface(const std::string& interface_name) const;
  // The bridge that is up and holds `port`, or "".
  [[nodiscard]] std::string bridge_of(const Port& port) const;
  // Whether it is a Thunderbolt port or a bridge of some.
  [[nodiscard]] bool is_thunderbolt(const std::string& interface_name) const;
};

// Refuses a saved list of ports that is malformed. Any other unreadable output leaves a gap.
Host read_host(const HostCapture& capture);

}  // namespace boltccl::command::doctor
