// Reading a --hostfile: one of MLX's, or a plain list of hosts as MPI takes it.
#pragma once

#include <optional>
#include <string>

#include "command/status.hpp"
#include "settings/cabling.hpp"

namespace boltccl::command::remote {

// The file in MLX's form. A plain list gets an entry for each of its slots, up to `ranks`.
std::string mlx_text_of(const std::string& path, std::optional<int> ranks);

// A plain list gets an entry for each of its lines, whatever the slots.
settings::Cabling load_hosts(const std::string& path);

// Puts `place` before any refusal.
auto at_place(const std::string& place, auto read) {
  try {
    return read();
  } catch (const Error& error) {
    refuse("{}: {}", place, error.what());
  }
}

}  // namespace boltccl::command::remote
