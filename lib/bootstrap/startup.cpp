#include "bootstrap/startup.hpp"

#include <map>
#include <set>

#include "bootstrap/pairing.hpp"
#include "bootstrap/process.hpp"
#include "bootstrap/transports.hpp"
#include "platform/cancellation.hpp"

namespace boltccl::bootstrap {
namespace {

using engine::Group;

// Flow control needs room for four of the longest values, and counts in 32 bits.
constexpr std::size_t smallest_window = 4 * engine::UserOp::largest_value;
constexpr std::size_t largest_window = std::size_t{1} << 30;

// A Thunderbolt device that is left half open is lost to the process, so its link is called off
// only if the peer takes this long over a step.
constexpr Seconds device_grace{1};

// What a rank has made of its links.
struct Report {
  std::vector<LinkTraits> traits;  // by peer
  std::vector<control::Outcome> failures;

  auto fields() { return std::tie(traits, failures); }
};

// If `work` fails or is cancelled, `undo` hears why before the exception goes on.
auto run_or_undo(const auto& work, const auto& undo) {
  try {
    return work();
  } catch (const Error& error) {
    undo(error);
    throw;
  } catch (const platform::Cancelled& cancelled) {
    undo(cancelled.cause);
    throw;
  }
}

class Startup {
 public:
  Startup(const Meeting& meeting, const settings::Settings& settings, engine::Node& node)
      : meeting_(meeting),
        settings_(settings),
        node_(node),
        roster_(meeting, settings, node),
        switchboard_(
            run_or_undo([&] { return Switchboard(meeting, roster_, settings, node.control()); },
                        [&](const Error& cause) { release_peers(0, cause); })) {
    node.expect(roster_.crowded(), roster_.timeout());
  }
  Startup(const Startup&) = delete;
  Startup& operator=(const Startup&) = delete;
  ~Startup() { node_.control().discard(topic()); }

  [[nodiscard]] const Roster& roster() const { return roster_; }

  Group make_group() {
    Group group{.rank = roster_.rank(),
                .members = {},
                .pairs = choose_transports(),
                .algorithms = settings_.algorithm};
    Report own;
    // All ranks take their peers in rising order, so no circle of them can wait for each other.
    for (int peer = 0; peer < roster_.size(); ++peer) {
      const Profile& profile = roster_[peer];
      group.members.push_back({profile.node, profile.communicator, profile.host, nullptr});
      const Group::Pair& pair = group.pairs[group.rank * roster_.size() + peer];
      try {
        group.members.back().connection = connection_to(peer, pair);
        own.traits.push_back(group.members.back().connection->traits());
      } catch (const Error& error) {
        own.failures.push_back(
            {error.code(), fmt::format("cannot open the {} link between {} and {}: {}",
                                       pair.transport, roster_.name_of(std::min(group.rank, peer)),
                                       roster_.name_of(std::max(group.rank, peer)), error.what())});
      } catch (const platform::Cancelled& cancelled) {
        release_peers(peer, cancelled.cause);
        throw;
      }
    }
    const std::vector<Report> reports = meeting_.gather(own);
    raise_failures(reports);
    for (int a = 0; a < group.size(); ++a) {
      for (int b = 0; b < group.size(); ++b) {
        Group::Pair& pair = group.pairs[a * group.size() + b];
        const LinkTraits& traits = reports[a].traits.at(b);
        if (!pair.transport.empty() &&
            (traits != reports[b].traits.at(a) || traits.window_bytes < smallest_window ||
             traits.window_bytes > largest_window)) {
          fail(BOLTCCL_INVALID_SETTING,
               "the {} link between ranks {} and {} must report the same traits at both ends, with "
               "a window of 64 KiB to 1 GiB",
               pair.transport, a, b);
        }
        pair.traits = roster_.as_declared(a, b, traits);
      }
    }
    return group;
  }

 private:
  [[nodiscard]] std::uint64_t topic() const {
    return meeting_.topic != 0 ? meeting_.topic : roster_.job();
  }

  // Those from `first` on may be awaiting a note.
  void release_peers(int first, const Error& cause) {
    std::vector<control::NodeId> nodes;
    for (int peer = first; peer < roster_.size(); ++peer) {
      if (peer != roster_.rank()) nodes.push_back(roster_[peer].node);
    }
    node_.control().post(nodes, topic(), Mail::failing(cause));
  }

  [[nodiscard]] std::vector<Group::Pair> choose_transports() const {
    std::vector<Group::Pair> pairs = roster_.choose_all();
    for (int a = 0; a < roster_.size(); ++a) {
      for (int b = 0; b < roster_.size(); ++b) {
        Group::Pair& pair = pairs[a * roster_.size() + b];
        // Schedules go round a pair that has neither a cable nor a route.
        if (pair.transport == "tcp" && !switchboard_.obstacle(a, b).empty()) pair = {};
      }
    }
    return pairs;
  }

  std::shared_ptr<engine::Connection> connection_to(int peer, const Group::Pair& pair) {
    const std::string& transport = pair.transport;
    const int rank = roster_.rank();
    const control::NodeId peer_node = roster_[peer].node;
    if (peer == rank) return node_.loopback();
    MailPairing pairing({.self = roster_.endpoint(rank, peer),
                         .peer = roster_.endpoint(peer, rank),
                         .peer_node = peer_node,
                         .topic = topic(),
                         .timeout = roster_.timeout(),
                         .patience = settings_.startup_timeout,
                         .log = settings_.log},
                        node_.control(), &switchboard_);
    if (transport.empty()) {
      const std::string& obstacle = switchboard_.obstacle(rank, peer);
      pairing.log(fmt::format("no link to {}{}", roster_.name_of(peer),
                              obstacle.empty() ? "" : ": " + obstacle));
      return std::make_shared<engine::Connection>(peer_node, "none");
    }
    pairing.log(fmt::format("{} to {}{}", transport, roster_.name_of(peer),
                            pair.fallback ? ", for want of a cable" : ""));
    // An earlier communicator's link serves if both ends still have it.
    auto connection = node_.find_connection(peer_node, transport);
    const bool peer_has_it = !pairing.exchange(control::Bytes(connection ? 1 : 0)).empty();
    if (connection && peer_has_it) {
      node_.adopt(connection, roster_.timeout());
      return connection;
    }

    std::shared_ptr<Transport>& maker = transports_[transport];
    try {
      if (!maker) maker = make_transport(transport, settings_);
    } catch (const Error& error) {
      pairing.give_up(error);
      throw;
    }
    const bool holds_devices = transport == "thunderbolt";
    const platform::Cancellation spared(holds_devices ? device_grace : Seconds(0));
    connection =
        std::make_shared<engine::Connection>(peer_node, transport, maker, pairing.connect(*maker));
    if (holds_devices) guard_devices(settings_.launcher);
    node_.adopt(connection, roster_.timeout());
    return connection;
  }

  // Both ends of a link usually report the same failure.
  static void raise_failures(const std::vector<Report>& reports) {
    control::Outcome all;
    std::set<std::string> seen;
    for (const Report& report : reports) {
      for (const control::Outcome& failure : report.failures) {
        if (!seen.insert(failure.message).second) continue;
        if (seen.size() == 1) all.code = failure.code;
        all.message += (seen.size() == 1 ? "" : "\n") + failure.message;
      }
    }
    all.raise();
  }

  const Meeting& meeting_;
  const settings::Settings& settings_;
  engine::Node& node_;
  Roster roster_;
  Switchboard switchboard_;
  std::map<std::string, std::shared_ptr<Transport>> transports_;
};

void quit(const Meeting& meeting, const settings::Settings& settings, const Error& cause) {
  const std::string host = settings.host.empty() ? platform::host_name() : settings.host;
  meeting.quit(make_error(cause.code(), "{} gave up: {}", engine::name_rank(meeting.rank, host),
                          cause.what()));
}

settings::Settings sound_settings(const boltccl_config_t* config, const Meet& meet, bool is_alone) {
  settings::Settings settings;
  try {
    settings::load_settings(config, settings);
    if (settings.transport != "auto") make_transport(settings.transport, settings);
    const collectives::Planner check_algorithms(collectives::Topology(1), settings.algorithm);
    return settings;
  } catch (const Error& refusal) {
    if (is_alone) throw;
    const auto check = [&, deadline = deadline_after(straggler_patience)] {
      if (Clock::now() >= deadline) throw Error(refusal);
    };
    try {
      quit(platform::run_cancellably(check, [&] { return meet(settings); }), settings, refusal);
    } catch (const Error&) {
      throw refusal;  // the meeting is out of reach
    }
    throw;
  }
}

}  // namespace

Membership start(const boltccl_config_t* config, const Meet& meet, bool is_alone) {
  const auto settings =
      std::make_shared<settings::Settings>(sound_settings(config, meet, is_alone));
  const StopRequests requests(settings->launcher, "start-up was interrupted");
  const NodeClaim claim;
  Meeting meeting;
  const auto check = [&] {
    meeting.listen();
    requests.check();
  };
  try {
    return platform::run_cancellably(check, [&] {
      meeting = meet(*settings);
      settle_cabling_row(*settings, meeting.rank, meeting.size);
      return join(meeting, settings, claim.node());
    });
  } catch (const Error& error) {
    // The launcher's request also shuts the node down, which can show first.
    const bool was_stopped = claim.node()->has_shut_down();
    const Error cause = was_stopped ? Error(BOLTCCL_ABORTED, launcher_stops) : error;
    quit(meeting, *settings, cause);
    if (cause.code() == BOLTCCL_ABORTED) claim.hurry();
    throw Error(cause);
  }
}

Membership join(const Meeting& meeting, const std::shared_ptr<const settings::Settings>& settings,
                const std::shared_ptr<engine::Node>& node) {
  Startup startup(meeting, *settings, *node);
  engine::Communicator& communicator = node->open(startup.make_group());
  // No rank may send before all are there to receive.
  const auto conclude = [&] {
    if (meeting.conclude) return meeting.conclude();
    meeting.all_gather({std::byte{}});
  };
  run_or_undo(conclude, [&](const Error& cause) {
    node->abort(communicator, cause);
    node->close(communicator);
  });
  node->locked([&] { communicator.repeat_failure(); });
  return {node,
          &communicator,
          startup.roster().ranks_on_machine(),
          settings,
          meeting.key,
          meeting.own_ip,
          meeting.coordinator_ip};
}

}  // namespace boltccl::bootstrap
