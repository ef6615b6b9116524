// When frames leave and arrive. A message takes the wire, whole, at the latest of three times: its
// send is posted, its receive is posted, and the messages before it on that cable have left.
#pragma once

#include "sim/state.hpp"

namespace boltccl::sim {

// Gives times to the messages of `sender` that `receiver` has room for. Both ends call it, so
// neither depends on the other making further calls. It never waits.
void schedule(Port& port, Endpoint& sender, const Endpoint& receiver);

// Holds the caller until `time`.
void wait_until(const Header& header, Nanoseconds time);

// Called after each poll. A thread that keeps finding nothing gives up its core now and then, since
// the host that it waits for may need that core.
void share_core(const Header& header, bool found_something);

}  // namespace boltccl::sim
