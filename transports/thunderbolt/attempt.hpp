#pragma once

#include <memory>
#include <string>

#include "thunderbolt/cable.hpp"
#include "thunderbolt/conference.hpp"
#include "thunderbolt/transport.hpp"

namespace boltccl::thunderbolt {

// How one try at a cable ended. Both ends get the same verdict.
struct Attempt {
  enum class Verdict : std::uint8_t {
    proved,
    hopeless,     // another try would end the same way
    unreachable,  // the small lane would not connect
    small_failed,
    bulk_unavailable,
    bulk_failed_one_way,
    bulk_failed,
  };

  Verdict verdict = Verdict::proved;
  std::string failure = {};
  std::size_t bulk_bytes = 0;         // the slot size that was tried
  std::unique_ptr<Cable> cable = {};  // if proved; nothing is posted on it
};

// A pulled cable can crash the peer, whose death is then the first that this end hears of it. The
// error stays as it is, and gains the symptom.
auto noting_unplugged(Cable& cable, auto step) {
  try {
    return step();
  } catch (const Error& error) {
    if (error.code() != BOLTCCL_PEER_LOST || cable.device().is_plugged_in()) throw;
    throw Fault(BOLTCCL_SYMPTOM_UNPLUGGED, error);
  }
}

// Builds this end from the device up, connects it to the peer's and warms it up. If that fails,
// nothing is left of it. `bulk_bytes` is the largest slot to offer.
Attempt attempt_cable(Conference& conference, const std::string& device, const Options& options,
                      std::size_t bulk_bytes, Seconds timeout);

}  // namespace boltccl::thunderbolt
