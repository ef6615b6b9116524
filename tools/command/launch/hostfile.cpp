#include "command/launch/hostfile.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "command/remote/host_list.hpp"
#include "command/remote/shell.hpp"
#include "command/status.hpp"
#include "platform/identity.hpp"
#include "settings/cabling.hpp"

namespace boltccl::command {
namespace {

using settings::Cabling;

std::string coordinator_of(const Cabling& cabling, const std::vector<Hostfile::Host>& hosts) {
  if (!cabling.host(0).ips.empty()) return cabling.host(0).ips.front();
  if (hosts.size() == 1) return std::string(remote::this_machine);
  return hosts.front().ssh == remote::this_machine ? platform::host_name() : hosts.front().name();
}

}  // namespace

int Hostfile::rank_count() const {
  std::size_t count = 0;
  for (const Host& host : hosts) count += host.ranks.size();
  return static_cast<int>(count);
}

Hostfile read_hostfile(const std::string& path, std::optional<int> ranks) {
  Hostfile file;
  file.text = remote::mlx_text_of(path, ranks);
  const Cabling cabling = Cabling::parse(file.text, path);
  const int count = ranks.value_or(cabling.size());
  if (count > cabling.size()) {
    refuse("{} has room for {} ranks, but {} were asked for", path, cabling.size(), count);
  }
  if (count > BOLTCCL_MAX_RANKS) {
    refuse("{} has room for more than the limit of {} ranks; give --ranks", path,
           int{BOLTCCL_MAX_RANKS});
  }
  for (int rank = 0; rank < count; ++rank) {
    const std::string& ssh = cabling.host(rank).ssh;
    const std::string place = fmt::format("{}: entry {}", path, rank);
    if (ssh.empty()) refuse("{} is a row of devices with no \"ssh\" name to start it by", place);
    remote::at_place(place, [&] { remote::require_host(ssh); });
    auto host = std::ranges::find(file.hosts, ssh, &Hostfile::Host::ssh);
    if (host == file.hosts.end()) host = file.hosts.insert(host, {ssh, {}});
    host->ranks.push_back(rank);
  }
  file.coordinator = coordinator_of(cabling, file.hosts);
  file.envs = cabling.envs();
  return file;
}

}  // namespace boltccl::command
