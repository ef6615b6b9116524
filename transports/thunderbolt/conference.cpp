#include "thunderbolt/conference.hpp"

#include <vector>

#include "thunderbolt/slot.hpp"

namespace boltccl::thunderbolt {

std::string Conference::end_name(const Endpoint& end) const {
  return fmt::format("{} on {} (rank {})", end.devices.at(cable_), end.host, end.rank);
}

// On the wire: the version, the note, and the text of the failure if there was one.
std::string Conference::trade(std::span<const std::byte> note, std::span<std::byte> reply,
                              std::string_view failure) {
  constexpr std::size_t longest_failure = 4096;
  const auto text = std::as_bytes(std::span(failure.substr(0, longest_failure)));
  std::vector<std::byte> message(1 + note.size() + text.size());
  message.front() = std::byte{wire_version};
  std::ranges::copy(text, std::ranges::copy(note, message.begin() + 1).out);

  const std::vector<std::byte> answer = pairing_.exchange(message);
  const std::size_t text_start = 1 + reply.size();
  if (answer.size() < text_start || answer.front() != message.front()) {
    fail(BOLTCCL_MISMATCH,
         "{}: its ends speak different protocols. Install the same boltccl on both hosts",
         cable_name());
  }
  std::memcpy(reply.data(), &answer[1], reply.size());
  return {reinterpret_cast<const char*>(answer.data()) + text_start, answer.size() - text_start};
}

std::string Conference::join(const std::string& own, const std::string& peer) const {
  if (own.empty() && peer.empty()) return {};
  if (own == peer) return fmt::format("at both ends, {}", own);
  const auto at = [&](const Endpoint& end, const std::string& failure) {
    return failure.empty() ? failure : fmt::format("at {}, {}", end_name(end), failure);
  };
  std::string first = at(pairing_.self(), own);
  std::string second = at(pairing_.peer(), peer);
  if (!is_first()) std::swap(first, second);
  return fmt::format("{}{}{}", first, first.empty() || second.empty() ? "" : ". Also ", second);
}

}  // namespace boltccl::thunderbolt
