// The wire format. Every message fills one slot: a label, the payload, and unused bytes.
#pragma once

#include <boltccl/transport.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace boltccl::thunderbolt {

inline constexpr std::uint8_t wire_version = 1;
inline constexpr std::size_t frame_bytes = 4096;
inline constexpr std::size_t least_bulk_slot = 4 * frame_bytes;
inline constexpr std::size_t greatest_bulk_slot = 16 * frame_bytes;

// How far the sender has got with closing. Once draining, it posts no more receives.
enum class Stage : std::uint8_t { open, closing, draining };

// Counts are totals since the cable was connected, modulo 2^32.
struct Label {
  Header header{};
  std::uint64_t payload_checksum = 0;
  std::uint32_t payload_bytes = 0;
  std::uint32_t sequence = 0;             // among the data messages of all the link's lanes
  std::uint32_t ordinal = 0;              // among all the messages of this lane
  std::array<std::uint32_t, 2> grants{};  // by lane: how many messages the other end may send
  std::uint16_t is_data = 0;              // otherwise the label is all there is
  Stage stage = Stage::open;
  std::uint8_t unused = 0;
  std::uint64_t seal = 0;  // a checksum of the above, keyed by connection, lane and direction
};
static_assert(sizeof(Label) == 64);

// How far `count` is ahead of `other`; negative if it is behind.
constexpr std::int32_t lead(std::uint32_t count, std::uint32_t other) {
  return static_cast<std::int32_t>(count - other);
}

std::uint64_t checksum(std::span<const std::byte> payload);
std::uint64_t seal_of(const Label& label, std::uint64_t key);

}  // namespace boltccl::thunderbolt
