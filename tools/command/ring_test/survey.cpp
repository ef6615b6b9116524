#include "command/ring_test/survey.hpp"

#include <algorithm>

#include "command/status.hpp"

namespace boltccl::command::ring_test {

std::string_view name_of(Health health) {
  constexpr std::array names = {"untested", "sound",   "slow", "corrupting",
                                "one-way",  "crossed", "dead"};
  return names[static_cast<std::size_t>(health)];
}

std::string Survey::host_name(int rank) const {
  const std::string& name = hosts[rank].name;
  const bool is_shared = std::ranges::count(hosts, name, &Host::name) > 1;
  return is_shared ? fmt::format("{}/{}", rank, name) : name;
}

std::string Survey::end_name(const End& end) const {
  if (end.port > 0)
    return fmt::format("{} port {} ({})", host_name(end.rank), end.port, end.device);
  return end.device.empty() ? host_name(end.rank)
                            : fmt::format("{} {}", host_name(end.rank), end.device);
}

std::vector<int> Survey::ranks_without_links() const {
  std::vector<int> ranks;
  for (int rank = 0; rank < std::ssize(hosts); ++rank) {
    const auto touches = [&](const Link& link) {
      return link.ends[0].rank == rank || link.ends[1].rank == rank;
    };
    if (std::ranges::none_of(links, touches)) ranks.push_back(rank);
  }
  return ranks;
}

std::size_t Survey::faulty_links() const { return std::ranges::count_if(links, &Link::is_faulty); }

std::uint64_t Survey::bytes_checked() const {
  std::uint64_t bytes = 0;
  for (const Link& link : links) bytes += link.bytes_checked;
  return bytes;
}

bool Survey::is_sound() const {
  return std::ranges::count(links, Health::sound, &Link::health) == std::ssize(links) &&
         cut_short.empty() && lost_ranks.empty() && ranks_without_links().empty();
}

std::vector<Link> list_links(const std::vector<Host>& hosts, bool cables) {
  const std::vector<std::string> no_device(1);
  std::vector<Link> links;
  for (int rank = 0; rank < std::ssize(hosts); ++rank) {
    for (int peer = rank + 1; peer < std::ssize(hosts); ++peer) {
      const auto& near = cables ? hosts[rank].devices[peer] : no_device;
      const auto& far = cables ? hosts[peer].devices[rank] : no_device;
      if (near.size() != far.size()) {
        refuse("{} and {} disagree on the cables between them. Give both the same hostfile",
               hosts[rank].name, hosts[peer].name);
      }
      for (std::size_t index = 0; index < near.size(); ++index) {
        links.push_back({{End{rank, near[index]}, End{peer, far[index]}}});
      }
    }
  }
  return links;
}

}  // namespace boltccl::command::ring_test
