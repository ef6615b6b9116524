#pragma once

#include <boltccl/probe.h>
#include <boltccl/transport.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "platform/clock.hpp"
#include "thunderbolt/device.hpp"
#include "thunderbolt/transport.hpp"

namespace boltccl::thunderbolt {

struct ProbeEffort {
  std::uint32_t round_trips = 1000;
  std::uint64_t stream_bytes = std::uint64_t{64} << 20;  // each way
  std::uint32_t curve_trips = 0;
  Seconds longest_step{};  // 0 for no limit
  // Asked often, with the report's progress. Once true at one end, it must stay so, and soon be
  // true at the other.
  std::function<bool(std::uint64_t)> should_stop = [](std::uint64_t) { return false; };
};

// The figures are those of boltccl_probe_t, and are zero for the steps that were not reached.
struct ProbeReport {
  std::string error;           // empty if the cable is sound; the same at both ends
  DeviceLimits limits;         // of this end's device
  std::size_t bulk_bytes = 0;  // the slot size that worked; 0 for the small lane alone
  double latency = 0;          // seconds one way: half the median round trip of 8 bytes
  double send_rate = 0;        // bytes a second, until the peer had checked the last of them
  double receive_rate = 0;
  double send_ceiling = 0;
  std::array<double, BOLTCCL_PROBE_CURVE_POINTS> curve{};
  boltccl_symptom_t symptom = BOLTCCL_SYMPTOM_NONE;
  std::uint32_t rebuilds = 0;
  std::uint64_t bytes_checked = 0;  // at this end
  std::uint64_t progress = 0;       // pieces moved, and notes exchanged
  bool is_cancelled = false;        // the same at both ends
  bool is_left_open = false;  // it was told to stop, but the cable carried too little to close
};

// Opens the cable that the pairing names, exercises it each way with checked traffic, and closes
// it. Both ends call it together, with the same effort. Faults go in the report and are not thrown.
ProbeReport probe(Pairing& pairing, const Options& options, const ProbeEffort& effort = {});

}  // namespace boltccl::thunderbolt
