#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace boltccl::settings {

// The hosts of a cluster and the Thunderbolt cables between them, as MLX describes them: either a
// hostfile, in any of its three forms, or the bare device matrix that MLX_IBV_DEVICES names.
class Cabling {
 public:
  static constexpr std::size_t max_file_bytes = std::size_t{1} << 20;
  static constexpr std::size_t max_cables = 8;  // between one pair

  // What the hostfile says of a device's cable, since Apple's ports do not tell. 0 if it is silent.
  struct Speed {
    std::string device;
    double rate = 0;     // bytes a second
    double latency = 0;  // seconds

    auto fields() { return std::tie(device, rate, latency); }
  };

  struct Host {
    std::string ssh;  // empty for a bare matrix
    std::vector<std::string> ips;
    std::vector<std::vector<std::string>> devices;  // by peer
    std::vector<Speed> speeds = {};
  };

  // Both throw Error(BOLTCCL_INVALID_SETTING), naming the source, the place in it and the cause.
  static Cabling load(const std::filesystem::path& file);
  static Cabling parse(std::string_view text, std::string_view source);

  [[nodiscard]] int size() const { return static_cast<int>(hosts_.size()); }
  [[nodiscard]] const Host& host(int index) const { return hosts_.at(index); }
  // The devices on `host` that face `peer`. Entry k is the same cable at both ends.
  [[nodiscard]] const std::vector<std::string>& devices(int host, int peer) const {
    return hosts_.at(host).devices.at(peer);
  }
  [[nodiscard]] bool has_cables() const;
  // NAME=value, for every rank's environment.
  [[nodiscard]] const std::vector<std::string>& envs() const { return envs_; }

 private:
  std::vector<Host> hosts_;
  std::vector<std::string> envs_;
};

}  // namespace boltccl::settings
