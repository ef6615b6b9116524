#include "bootstrap/roster.hpp"

#include <algorithm>

#include "platform/compression.hpp"

namespace boltccl::bootstrap {
namespace {

std::vector<Profile> gather_profiles(const Meeting& meeting, const settings::Settings& settings,
                                     engine::Node& node) {
  Profile own = make_profile(settings, meeting.rank);
  own.node = node.id();
  own.communicator = node.reserve_id();
  if (meeting.of_survivors) own.lost_cables = node.peers_lost_on("thunderbolt");
  return meeting.gather(own);
}

}  // namespace

void settle_cabling_row(settings::Settings& settings, int rank, int size) {
  if (!settings.cabling || settings.cabling_row) return;
  if (settings.cabling->size() != size) {
    fail(BOLTCCL_INVALID_SETTING, "the cabling lists {} hosts, but the job has {} ranks",
         settings.cabling->size(), size);
  }
  settings.cabling_row = rank;
}

Profile make_profile(const settings::Settings& settings, int rank) {
  Profile profile;
  profile.rank = rank;
  profile.nonce = control::random_value<std::uint64_t>();
  profile.host = settings.host;
  profile.machine = platform::machine_id();
  profile.network = platform::network_id();
  profile.cores = platform::allowed_cores();
  profile.timeout = settings.timeout.count();
  profile.settings = {
      {"BOLTCCL_TRANSPORT", settings.transport},
      {"BOLTCCL_ALGORITHM", settings.algorithm},
      {"BOLTCCL_RANK_ORDER", settings.rank_order ? "1" : "0"},
      {"BOLTCCL_COMPRESSION", compression_names.at(settings.compression)},
      {"BOLTCCL_CHECKSUMS", settings.checksums ? "1" : "0"},
      {"the number of hosts in the cabling",
       std::to_string(settings.cabling ? settings.cabling->size() : 0)},
  };
  if (settings.cabling) {
    profile.cabling_row = *settings.cabling_row;
    const settings::Cabling::Host& host = settings.cabling->host(profile.cabling_row);
    profile.devices = host.devices;
    profile.speeds = host.speeds;
    if (profile.host.empty()) profile.host = host.ssh;
  }
  if (profile.host.empty()) profile.host = platform::host_name();
  return profile;
}

Roster::Roster(const Meeting& meeting, const settings::Settings& settings, engine::Node& node)
    : Roster(meeting.rank, settings.transport, gather_profiles(meeting, settings, node)) {}

Roster::Roster(int own_rank, std::string transport, std::vector<Profile> profiles)
    : rank_(own_rank), transport_(std::move(transport)), profiles_(std::move(profiles)) {
  const Profile& own = profiles_[rank_];
  for (int rank = 0; rank < size(); ++rank) {
    if (profiles_[rank].rank != rank || profiles_[rank].settings.size() != own.settings.size()) {
      fail(BOLTCCL_MISMATCH, "the process in place {} of the all-gather calls itself rank {}", rank,
           profiles_[rank].rank);
    }
    if (!(profiles_[rank].timeout > 0)) fail(BOLTCCL_MISMATCH, "rank {} sent no timeout", rank);
  }
  for (const Profile& profile : profiles_) crowded_.push_back(lacks_cores(profile));
  check_settings();
  for (int a = 0; a < size(); ++a) {
    for (int b = a + 1; b < size(); ++b) {
      check_pair(a, b);
    }
    for (const auto& cables : profiles_[a].devices) has_cables_ = has_cables_ || !cables.empty();
  }
  if (transport_ == "thunderbolt" && !has_cables_ && size() > 1) {
    fail(BOLTCCL_INVALID_SETTING,
         "the thunderbolt transport needs to know the cables: name a hostfile with 'rdma' entries "
         "in BOLTCCL_HOSTFILE, or a device matrix in MLX_IBV_DEVICES");
  }
}

// The odd rank is one that differs from the most common value.
void Roster::check_settings() const {
  for (std::size_t index = 0; index < profiles_[0].settings.size(); ++index) {
    const auto value = [&](const Profile& profile) -> const std::string& {
      return profile.settings[index].value;
    };
    const Profile& usual = *std::ranges::max_element(profiles_, {}, [&](const Profile& profile) {
      return std::ranges::count(profiles_, value(profile), value);
    });
    for (const Profile& profile : profiles_) {
      if (value(profile) == value(usual)) continue;
      fail(BOLTCCL_MISMATCH, "{} is '{}' for {}, but '{}' for {}; it must be the same on all ranks",
           usual.settings[index].name, value(profile), name_of(profile.rank), value(usual),
           name_of(usual.rank));
    }
  }
}

void Roster::check_pair(int a, int b) const {
  const std::size_t here = endpoint(a, b).devices.size();
  const std::size_t there = endpoint(b, a).devices.size();
  if (here != there) {
    fail(BOLTCCL_MISMATCH,
         "{} lists {} cables to {}, which lists {} back; give all hosts the same hostfile",
         name_of(a), here, name_of(b), there);
  }
  if (transport_ == "shm" && !share_loopback(a, b)) {
    fail(BOLTCCL_INVALID_SETTING,
         "the shm transport cannot join {} and {}, which are on different hosts", name_of(a),
         name_of(b));
  }
}

std::string Roster::name_of(int rank) const {
  return engine::name_rank(rank, profiles_[rank].host);
}

Seconds Roster::timeout() const {
  return Seconds(std::ranges::min(profiles_, {}, &Profile::timeout).timeout);
}

int Roster::ranks_on_machine() const {
  return static_cast<int>(
      std::ranges::count(profiles_, profiles_[rank_].machine, &Profile::machine));
}

bool Roster::lacks_cores(const Profile& own) const {
  platform::CoreSet cores;
  std::size_t rivals = 0;
  for (const Profile& profile : profiles_) {
    if (profile.machine != own.machine || (profile.cores & own.cores).none()) continue;
    cores |= profile.cores;
    ++rivals;
  }
  return rivals > cores.count();
}

Endpoint Roster::endpoint(int rank, int facing) const {
  const Profile& profile = profiles_[rank];
  const auto has_lost = [&](int end, int other) {
    return std::ranges::count(profiles_[end].lost_cables, profiles_[other].node) > 0;
  };
  if (has_lost(rank, facing) || has_lost(facing, rank)) return {rank, profile.host, {}};
  const auto row = static_cast<std::size_t>(profiles_[facing].cabling_row);
  return {rank, profile.host,
          row < profile.devices.size() ? profile.devices[row] : std::vector<std::string>()};
}

std::vector<engine::Group::Pair> Roster::choose_all() const {
  std::vector<engine::Group::Pair> pairs;
  for (int a = 0; a < size(); ++a) {
    for (int b = 0; b < size(); ++b) pairs.push_back(choose(a, b));
  }
  return pairs;
}

// Where both ends of a cable declare a figure, the worse one counts.
LinkTraits Roster::as_declared(int a, int b, LinkTraits traits) const {
  constexpr double context_switch = 2e-6;
  const std::string transport = choose(a, b).transport;
  if (transport == "shm" && (crowded_[a] || crowded_[b])) traits.latency += context_switch;
  if (transport != "thunderbolt") return traits;
  const std::array ends = {endpoint(a, b), endpoint(b, a)};
  const std::size_t cables = ends[0].devices.size();
  const double usual_rate = std::exchange(traits.rate, 0) / static_cast<double>(cables);
  const double usual_latency = std::exchange(traits.latency, 0);
  for (std::size_t cable = 0; cable < cables; ++cable) {
    double rate = 0;
    double latency = 0;
    for (const Endpoint& end : ends) {
      for (const settings::Cabling::Speed& speed : profiles_[end.rank].speeds) {
        if (speed.device != end.devices[cable]) continue;
        if (speed.rate > 0 && (rate == 0 || speed.rate < rate)) rate = speed.rate;
        latency = std::max(latency, speed.latency);
      }
    }
    traits.rate += rate > 0 ? rate : usual_rate;
    traits.latency = std::max(traits.latency, latency > 0 ? latency : usual_latency);
  }
  return traits;
}

engine::Group::Pair Roster::choose(int a, int b) const {
  const auto by = [](std::string transport, bool fallback = false) {
    return engine::Group::Pair{std::move(transport), {}, fallback};
  };
  if (a == b) return by("self");
  if (transport_ != "auto" && transport_ != "thunderbolt") return by(transport_);
  if (!endpoint(a, b).devices.empty())
    return {.transport = "thunderbolt", .traits = {}, .cabled = true};
  if (share_loopback(a, b) && profiles_[a].host == profiles_[b].host) return by("shm");
  return transport_ == "auto" ? by("tcp", has_cables_) : by("");
}

}  // namespace boltccl::bootstrap
