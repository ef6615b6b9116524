// Every connection starts by proving, both ways, that its ends hold the job key:
//
//   host  -> Challenge   a fresh nonce
//   guest -> Answer      its own nonce, who it is, and a signature over all of that
//   host  -> Verdict     if the answer was right, a signature of its own
//
// The guest proves itself first, so a stranger who connects learns nothing about the key.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "control/key.hpp"
#include "platform/socket.hpp"

namespace boltccl::control {

// Changes whenever two versions could not work together, in any message or schedule.
inline constexpr std::uint32_t protocol_version = 2;

enum class Purpose : std::uint32_t { rendezvous, control, link };  // NOLINT(performance-enum-size)

struct Introduction {
  Purpose purpose = Purpose::rendezvous;
  std::int32_t rank = 0;
  std::int32_t size = 0;
};

// The handshake is the same in every version, so that a difference can be reported.
struct Challenge {
  std::array<char, 8> product = {'b', 'o', 'l', 't', 'c', 'c', 'l', '\n'};
  std::uint32_t version = protocol_version;
  Key nonce{};
};

struct Answer {
  Challenge challenge;
  Introduction guest;
  Key signature{};
};

struct Verdict {
  Key signature{};  // zero for a refusal
};

// The host's side: empty for a wrong answer.
std::optional<Verdict> judge(const Key& key, const Challenge& challenge, const Answer& answer);

// The guest's side. Throws Error(BOLTCCL_MISMATCH) if the host is not of this job.
void introduce(const platform::Socket& socket, const Key& key, const Introduction& guest,
               Clock::time_point deadline);

}  // namespace boltccl::control
