#include "command/bench/hosts.hpp"

#include <sys/utsname.h>

#include <cstdint>
#include <numeric>
#include <sstream>

#include "platform/fail.hpp"
#include "platform/placement.hpp"

namespace boltccl::command {
namespace {

std::string gather_text(const Communicator& comm, const std::string& mine) {
  const std::uint64_t length = mine.size();
  std::vector<std::uint64_t> lengths(comm.size());
  comm.all_gather(std::span(&length, 1), lengths);
  const std::vector<std::size_t> counts(lengths.begin(), lengths.end());
  std::string all(std::accumulate(counts.begin(), counts.end(), std::size_t{0}), '\0');
  comm.all_gather(std::as_bytes(std::span(mine)), std::as_writable_bytes(std::span(all)), {counts});
  return all;
}

}  // namespace

Host inspect_this_host() {
  utsname names{};
  if (::uname(&names) != 0) fail_system("read this machine's name");
  const platform::Cores cores;
  return {names.nodename, fmt::format("{} {} {}", names.sysname, names.release, names.machine),
          cores.model(), cores.count()};
}

std::vector<Host> gather_hosts(const Communicator& comm, const Host& mine) {
  std::string fields;
  const auto put = [&](std::string_view field) { fields.append(field).push_back('\0'); };
  for (const auto& field : {mine.name, mine.system, mine.processor}) put(field);
  put(std::to_string(mine.cores));
  for (int peer = 0; peer < comm.size(); ++peer) {
    put(peer == comm.rank() ? "" : comm.transport(peer));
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
    for (int peer = 0; peer < comm.size(); ++peer) host.transports.push_back(take());
  }
  return hosts;
}

}  // namespace boltccl::command
