// The hosts, and the cables between them, found by the identities of their ports.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "command/doctor/host.hpp"

namespace boltccl::command::doctor {

struct End {
  const Host* host = nullptr;
  const Port* port = nullptr;
  const Peer* sees = nullptr;  // the other end, as it looks from here, if it shows at all

  // "studio port 2"
  [[nodiscard]] std::string text() const;
};

struct Cable {
  // The earlier host first. There is only one if the other Mac is not among the hosts.
  std::vector<End> ends;

  [[nodiscard]] bool joins_two_hosts() const;
  [[nodiscard]] bool joins(int a, int b) const;
  // Both ends report it.
  [[nodiscard]] bool is_agreed() const;
  // Agreed, direct and fast, so that only settings can stand between it and RDMA.
  [[nodiscard]] bool suits_rdma() const;
  [[nodiscard]] const End& end_on(int host) const;
  // The lower of what the ends report; 0 if unknown.
  [[nodiscard]] unsigned gbps() const;
  [[nodiscard]] bool is_slow() const { return gbps() > 0 && gbps() < rdma_gbps; }
  // What lies between the two Macs, or "".
  [[nodiscard]] std::string dock() const;
  // "studio port 2 to laptop port 1"
  [[nodiscard]] std::string text() const;
};

using CableFilter = std::function<bool(const Cable&)>;

// Cables point into the hosts, so it cannot be copied.
class Cluster {
 public:
  explicit Cluster(const Capture& capture);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  [[nodiscard]] int size() const { return static_cast<int>(hosts_.size()); }
  [[nodiscard]] const std::vector<Host>& hosts() const { return hosts_; }
  [[nodiscard]] const std::vector<Cable>& cables() const { return cables_; }
  [[nodiscard]] std::vector<const Cable*> cables_of(const Host& host) const;
  [[nodiscard]] std::vector<const Cable*> between(int a, int b, const CableFilter& counts) const;

  // For each host, the first host that it can reach over the cables that count.
  [[nodiscard]] std::vector<int> islands(const CableFilter& counts) const;
  [[nodiscard]] bool is_connected(const CableFilter& counts) const;
  [[nodiscard]] bool is_on_loop(const Cable& cable) const;

 private:
  std::vector<Host> hosts_;
  std::vector<Cable> cables_;
};

}  // namespace boltccl::command::doctor
