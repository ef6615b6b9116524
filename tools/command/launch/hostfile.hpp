// Which ranks run on which hosts, from an MLX hostfile or a plain list as MPI takes it.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace boltccl::command {

struct Hostfile {
  struct Host {
    std::string ssh;
    std::vector<int> ranks;

    [[nodiscard]] std::string name() const { return ssh.substr(ssh.rfind('@') + 1); }
  };

  std::vector<Host> hosts;        // each once, and rank 0's first
  std::string coordinator;        // the name or address at which all can reach rank 0
  std::vector<std::string> envs;  // NAME=value
  std::string text;  // for BOLTCCL_HOSTFILE: in MLX's form, with an entry for each rank

  [[nodiscard]] int rank_count() const;
};

// Without `ranks`, every entry or slot gets one. Refuses a bad file with the place and the cause.
Hostfile read_hostfile(const std::string& path, std::optional<int> ranks);

}  // namespace boltccl::command
