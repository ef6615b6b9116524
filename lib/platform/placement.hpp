#pragma once

#include <memory>
#include <string>

struct hwloc_topology;

namespace boltccl::platform {

// The cores on which this process may run.
class Cores {
 public:
  // Changes the environment for a moment, so no other thread may be running.
  Cores();

  [[nodiscard]] int count() const;
  // The processor's name, or nothing if the system does not tell.
  [[nodiscard]] std::string model() const;

  // Divides the cores into `shares` runs of neighbours and confines this process to one. Does
  // nothing if too few cores cannot each take as many shares, or where the system has no affinity,
  // as on macOS.
  void bind_to_share(int share, int shares) const;

 private:
  std::shared_ptr<hwloc_topology> topology_;
};

}  // namespace boltccl::platform
