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
};

// Opens a job's first communicator, making the links that its processes do not have yet. What goes
// wrong on one rank is thrown on all. `meet` is called once the settings have proved sound.
Membership start(const settings::Settings& settings, const std::function<Meeting()>& meet);

}  // namespace boltccl::bootstrap
