#include "bootstrap/forecast.hpp"

#include <set>

#include "bootstrap/roster.hpp"
#include "bootstrap/transports.hpp"

namespace boltccl::bootstrap {
namespace {

std::vector<Profile> imagine_profiles(settings::Settings settings, int size, bool simulated) {
  const bool one_machine = simulated || !settings.cabling;
  std::vector<Profile> profiles;
  for (int rank = 0; rank < size; ++rank) {
    settings.cabling_row.reset();
    settle_cabling_row(settings, rank, size);
    if (settings.cabling) {
      const bool named = !settings.cabling->host(rank).ssh.empty();
      settings.host = named ? "" : fmt::format("host {}", rank);
    }
    Profile& profile = profiles.emplace_back(make_profile(settings, rank));
    if (!one_machine) profile.machine = profile.network = profile.host;
  }
  return profiles;
}

}  // namespace

engine::Group forecast(const settings::Settings& settings, int size, bool simulated) {
  const Roster roster(0, settings.transport, imagine_profiles(settings, size, simulated));
  engine::Group group{
      .rank = 0, .members = {}, .pairs = roster.choose_all(), .algorithms = settings.algorithm};
  std::set<std::string> networks;
  for (int rank = 0; rank < size; ++rank) networks.insert(roster[rank].network);
  for (int a = 0; a < size; ++a) {
    group.members.push_back({0, 0, roster[a].host, nullptr});
    for (int b = 0; b < size; ++b) {
      engine::Group::Pair& pair = group.pairs[a * size + b];
      if (a == b || pair.transport.empty()) continue;
      LinkTraits nominal = nominal_traits(pair.transport, roster.share_loopback(a, b),
                                          roster.endpoint(a, b).devices.size());
      // Nothing is known of the network, so it is taken for one switch that all hosts share.
      if (pair.transport == "tcp" && !roster.share_loopback(a, b))
        nominal.rate /= static_cast<double>(networks.size() - 1);
      pair.traits = roster.as_declared(a, b, nominal);
    }
  }
  return group;
}

}  // namespace boltccl::bootstrap
