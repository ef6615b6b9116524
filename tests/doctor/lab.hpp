// Made-up Macs and cables, and what their commands would print.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "command/doctor/capture.hpp"

namespace boltccl::test {

namespace doctor = command::doctor;

struct Socket {
  int peer = -1;  // the Mac at the other end
  int peer_port = 0;
  int gbps = 80;
  std::string accessory = {};  // a peer hangs behind it
  bool blind = false;          // does not see its peer
  bool anonymous = false;      // has no identity
  bool down = false;
  std::string address = {};
  std::string mask = "0xfffffffc";
};

struct Mac {
  std::string name;
  std::map<int, Socket> ports;
  int best_gbps = 120;
  std::string version = "26.3";
  bool rdma = true;
  bool bridge = false;
  std::string lan = {};
  std::string lan_mask = "0xffffff00";
};

class Lab {
 public:
  explicit Lab(int count, int ports = 4);
  static Lab mesh(int count, int ports = 4);

  // Also gives both ends addresses.
  void join(int a, int a_port, int b, int b_port);
  // As after a restart: bridges on, and no addresses on the ports.
  void restart();

  // Out of order, as on real Macs.
  static std::string interface_of(int port);
  [[nodiscard]] std::map<std::string, std::string> interfaces(int mac) const;
  [[nodiscard]] doctor::Capture capture() const;

  std::vector<Mac> macs;

 private:
  [[nodiscard]] std::string identity(int mac, int port) const;
  [[nodiscard]] bool has_devices(int mac) const;
  [[nodiscard]] std::string attached(const Socket& socket) const;
  [[nodiscard]] std::string profile(int mac) const;
  [[nodiscard]] doctor::HostCapture capture_of(int index) const;

  int cables_ = 0;
};

}  // namespace boltccl::test
