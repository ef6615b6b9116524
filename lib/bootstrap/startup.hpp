#pragma once

#include <functional>
#include <memory>

#include "bootstrap/meeting.hpp"
#include "engine/node.hpp"

namespace boltccl::bootstrap {

// An open communicator, and its share in the node that holds it.
struct Membership {
  std::shared_ptr<engine::Node> node;
  engine::Communicator* communicator = nullptr;
  int ranks_on_machine = 1;

  // What it takes to start again among survivors.
  std::shared_ptr<const settings::Settings> settings;
  control::Key key{};
  std::optional<platform::Ip> own_ip;
  std::optional<platform::Ip> coordinator_ip;
};

using Meet = std::function<Meeting(const settings::Settings&)>;

// Opens a job's first communicator. A rank that refuses its own settings goes to the meeting all
// the same, to say so, unless it `is_alone`.
Membership start(const boltccl_config_t* config, const Meet& meet, bool is_alone);

// Opens a communicator of those at the meeting, making the links that their processes do not have
// yet. What goes wrong on one rank is thrown on all.
Membership join(const Meeting& meeting, const std::shared_ptr<const settings::Settings>& settings,
                const std::shared_ptr<engine::Node>& node);

}  // namespace boltccl::bootstrap
