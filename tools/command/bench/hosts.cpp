#include "command/bench/hosts.hpp"

#include <sys/utsname.h>

#include <cstdint>
#include <numeric>
#include <sstream>

#include "platform/fail.hpp"
#include "platform/placement.hpp"
#include "settings/settings.hpp"

namespace boltccl::command {

std::string gather_text(const Communicator& comm, const std::string& mine) {
  const std::uint64_t length = mine.size();
  std::vector<std::uint64_t> lengths(comm.size());
  comm.all_gather(std::span(&length, 1), lengths);
  const std::vector<std::size_t> counts(lengths.begin(), lengths.end());
  std::string all(std::accumulate(counts.begin(), counts.end(), std::size_t{0}), '\0');
  comm.all_gather(std::as_bytes(std::span(mine)), std::as_writable_bytes(std::span(all)), {counts});
  return all;
}

Host inspect_this_host() {
  utsname names{};
  if (::uname(&names) != 0) fail_system("read this machine's name");
  const platform::Cores cores;
  return {names.nodename, fmt::format("{} {} {}", names.sysname, names.release, names.machine),
          cores.model(), cores.count()};
}

std::vector<Host> gather_hosts(const Communicator& comm, Host mine) {
  const settings::Settings settings = settings::load_settings(nullptr);
  if (settings.cabling) {
    const auto& listed = settings.cabling->host(settings.cabling_row.value_or(comm.rank()));
    if (!listed.ssh.empty()) mine.name = listed.ssh;
    mine.devices = listed.devices;
  }
  if (!settings.host.empty()) mine.name = settings.host;
  mine.devices.resize(comm.size());

  std::string fields;
  const auto put = [&](std::string_view field) { fields.append(field).push_back('\0'); };
  for (const auto& field : {mine.name, mine.system, mine.processor}) put(field);
  put(std::to_string(mine.cores));
  for (int peer = 0; peer < comm.size(); ++peer) {
    put(peer == comm.rank() ? "" : comm.transport(peer));
    for (const std::string& device : mine.devices[peer]) put(device);
    put("");
  }

  std::istringstream all(gather_text(comm, fields));
  const auto take = [&] {
    std::string field;
    std::getline(all, field, '\0');
    return field;
  };
  std::vector<Host> hosts(comm.size());
  for (Host& host : hosts) {
    host = {take(), take(), take(), std::stoi(take())};
    for (int peer = 0; peer < comm.size(); ++peer) {
      host.transports.push_back(take());
      auto& devices = host.devices.emplace_back();
      for (std::string device; !(device = take()).empty();) devices.push_back(device);
    }
  }
  return hosts;
}

std::string simulation_note(const timing::Clock& clock) {
  if (!clock.simulated()) return {};
  if (clock.slowdown() == 1) {
    return "Simulated: times include this machine's CPU cost; --slow-down 200 leaves the wire's";
  }
  return fmt::format("Simulated: the wire runs {} times slower, and times are divided by that",
                     clock.slowdown());
}

}  // namespace boltccl::command
