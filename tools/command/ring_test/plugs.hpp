// What the hosts themselves know of their ports, read as boltccl doctor reads it.
#pragma once

#include <boltccl/boltccl.hpp>

#include "command/doctor/capture.hpp"
#include "command/ring_test/survey.hpp"

namespace boltccl::command::ring_test {

// It starts programs, so it is called before joining. None of them touches the RDMA driver.
doctor::HostCapture look_at_own_ports();

// Collective. Adds to the survey, as far as the hosts tell: each end's port number, where a port
// leads if that is not to its peer, and the bridges that are on in a loop.
void identify_plugs(const Communicator& comm, const doctor::HostCapture& mine, Survey& survey);

}  // namespace boltccl::command::ring_test
