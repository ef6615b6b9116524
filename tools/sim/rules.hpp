// What real hardware gets silently wrong, and the simulated device therefore refuses loudly.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace boltccl::sim {

enum class Rule : std::uint8_t {
  opcode,            // anything but a plain SEND
  sge_count,         // a request with other than one scatter/gather entry
  empty_message,     // a request of no bytes
  frame_count,       // a send and its receive span different numbers of frames
  region_alignment,  // a region that does not start on a page
  buffer_changed,    // a send's buffer was written before its completion was polled
  // The rest come from field reports, and are not applied in the tn3205 profile.
  queue_overflow,       // more frames posted than the queue was granted
  cq_overflow,          // more requests outstanding than their completion queue holds
  region_size,          // a region under one frame or over 16,384,000 bytes
  region_boundary,      // a region across a multiple of 4 GiB
  peer_not_ready,       // a send before the other end is connected to this queue pair
  early_receive,        // a receive before RTS
  reset,                // a move to RESET
  destroy_with_work,    // a queue pair or region released with work posted, bar a failed warm-up
  destroy_during_post,  // a queue pair destroyed while another thread posts or polls on the context
  concurrent_calls,     // two threads post or poll on one context at once
  release_after_loss,   // a release call after the cable or the peer was lost
};
inline constexpr std::array<std::string_view, 17> rule_names = {"opcode",
                                                                "sge_count",
                                                                "empty_message",
                                                                "frame_count",
                                                                "region_alignment",
                                                                "buffer_changed",
                                                                "queue_overflow",
                                                                "cq_overflow",
                                                                "region_size",
                                                                "region_boundary",
                                                                "peer_not_ready",
                                                                "early_receive",
                                                                "reset",
                                                                "destroy_with_work",
                                                                "destroy_during_post",
                                                                "concurrent_calls",
                                                                "release_after_loss"};

constexpr std::string_view name_of(Rule rule) { return rule_names[static_cast<std::size_t>(rule)]; }
constexpr bool is_in_technote(Rule rule) { return rule <= Rule::buffer_changed; }

}  // namespace boltccl::sim
