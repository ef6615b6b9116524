// Everything that a user can set, as docs/settings.md lists it. Bad values throw
// Error(BOLTCCL_INVALID_SETTING).
#pragma once

#include <boltccl/boltccl.h>

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

#include "platform/clock.hpp"
#include "settings/cabling.hpp"

namespace boltccl::settings {

struct Settings {
  std::string transport = "auto";
  std::string algorithm;
  bool rank_order = false;
  boltccl_compression_t compression = BOLTCCL_COMPRESS_NONE;
  Seconds timeout{30};
  Seconds startup_timeout{300};
  std::string interfaces;  // a comma list; empty for all
  std::string host;        // what to call this host; empty for its own name
  std::string launcher;    // the local socket on which boltccl run asks ranks to stop
  bool log = false;

  std::optional<Cabling> cabling;
  std::optional<int> cabling_row;  // this process's, where its launcher says
  std::string verbs_library;
  bool checksums = true;
  std::optional<std::size_t> bulk_slot_bytes;

  std::optional<std::string> key;
  std::filesystem::path key_file;  // empty if the user has no home
};

// Whether the environment names a cabling.
bool has_hostfile_variable();

// From `config`, which may be null, and the environment.
Settings load_settings(const boltccl_config_t* config);
// What a rank needs to find the others is read first, and stays in `settings` if this throws.
void load_settings(const boltccl_config_t* config, Settings& settings);

}  // namespace boltccl::settings
