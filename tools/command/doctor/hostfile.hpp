// MLX's hostfile: making one from the cables, and checking one against them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "command/doctor/findings.hpp"
#include "settings/cabling.hpp"

namespace boltccl::command::doctor {

struct Hostfile {
  std::string backend;  // for mlx.launch
  Words envs;
  std::vector<settings::Cabling::Host> hosts;
  Words remarks;  // for the user, not for the file
};

// Lists the cables that suit RDMA. Throws if too little is known to write a true one.
Hostfile make_hostfile(const Cluster& cluster, const Words& envs);

// Refuses a hostfile whose hosts are not the cluster's. `source` names it in messages.
void compare_hostfile(const Cluster& cluster, const settings::Cabling& listed,
                      const std::string& source, Findings& findings);

}  // namespace boltccl::command::doctor
