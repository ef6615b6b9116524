#pragma once

#include <unistd.h>

#include <string>

#include "support/child.hpp"
#include "support/expect.hpp"

namespace boltccl::testing {

inline constexpr const char* needs_namespaces = "needs root on Linux, with unshare, nsenter and ip";

// A network namespace, which lasts as long as the process that holds it.
class Host {
 public:
  Host() { holder_.await_output("up"); }

  static bool is_possible() {
    const char* probe = "unshare --net ip link add name a type veth peer name b";
    return ::geteuid() == 0 && Child({"sh", "-c", probe}).finish().status == 0;
  }

  [[nodiscard]] Command inside(Command command) const {
    command.insert(command.begin(), {"nsenter", "--net", "--target", id()});
    return command;
  }

  // This end gets `network` followed by 1, and the other end by 2.
  void cable_to(const Host& other, const std::string& network, const std::string& mask) const {
    run({"ip", "link", "add", "name", other.port(), "type", "veth", "peer", "name", port(), "netns",
         other.id()});
    bring_up(other.port(), network + "1" + mask);
    other.bring_up(port(), network + "2" + mask);
  }
  void unplug_from(const Host& other) const { run({"ip", "link", "set", other.port(), "down"}); }
  // Both ways on the cable that cable_to made, and unannounced: frames go to a card that is not
  // there.
  void lose_packets(const Host& other, const std::string& network, bool loses) const {
    misdirect(other.port(), network + "2", loses);
    other.misdirect(port(), network + "1", loses);
  }

 private:
  [[nodiscard]] std::string id() const { return std::to_string(holder_.id()); }
  // What other hosts call their end of a cable to this one.
  [[nodiscard]] std::string port() const { return "veth" + id(); }

  void run(const Command& command) const {
    const Ending ending = Child(inside(command)).finish();
    if (ending.status != 0) throw std::runtime_error(ending.output);
  }
  void misdirect(const std::string& device, const std::string& peer, bool wrongly) const {
    Command command = {"ip", "neighbour", wrongly ? "replace" : "delete", peer, "dev", device};
    if (wrongly) command.insert(command.end(), {"lladdr", "02:00:00:00:00:01"});
    run(command);
  }
  void bring_up(const std::string& device, const std::string& address) const {
    Command add = {"ip", "address", "add", address, "dev", device};
    if (contains(address, ":")) add.emplace_back("nodad");
    run(add);
    run({"ip", "link", "set", device, "up"});
  }

  Child holder_{{"unshare", "--net", "sh", "-c", "ip link set lo up && echo up && exec cat"}};
};

}  // namespace boltccl::testing
