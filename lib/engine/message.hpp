// The header of every message that crosses a link.
#pragma once

#include <boltccl/transport.hpp>

#include <bit>
#include <cstdint>

namespace boltccl::engine {

// A communicator's number in one process. None is used twice, so a late message cannot stray.
using CommunicatorId = std::uint32_t;

// Each comment gives the meaning of `subject` and `detail`.
enum class Kind : std::uint8_t {
  collective,         // call number, digest; carries data and collective credit
  collective_credit,  // -
  opening,            // tag, length and charge; starts a tagged message, and carries tagged credit
  part,               // message number; continues a tagged message, likewise
  tagged_credit,      // -
  grant,              // message number: the receive is posted, so send the rest
  stalled,            // call number, digest: the sender has been waiting in this call
  closed,             // call number, digest: the last collective that the sender completed
  exited,             // likewise, from a process that ended with the communicator open
  abandoned,          // the communicator failed; the control plane says why, if it can
  keepalive,
  goodbye,  // the last message on the link
};

// Such messages keep coming while nothing moves.
constexpr bool is_reminder(Kind kind) { return kind == Kind::stalled || kind == Kind::keepalive; }

struct Message {
  std::uint64_t detail = 0;
  std::uint32_t subject = 0;
  CommunicatorId communicator = 0;  // the receiver's
  std::uint32_t credit = 0;
  std::uint16_t sequence = 0;  // counts the link's messages
  Kind kind = Kind::collective;
  std::uint8_t core = 0;  // where the sender last ran, if ranks outnumber cores

  static Message from(const Header& header) { return std::bit_cast<Message>(header); }
  [[nodiscard]] Header header() const { return std::bit_cast<Header>(*this); }
};

// Which collective call a message belongs to.
struct Stamp {
  std::uint32_t number = 0;
  std::uint64_t digest = 0;

  bool operator==(const Stamp&) const = default;
};

// For counters that wrap.
constexpr bool is_later(std::uint32_t a, std::uint32_t b) {
  return static_cast<std::int32_t>(a - b) > 0;
}

}  // namespace boltccl::engine
