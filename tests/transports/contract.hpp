// What every transport must do. It needs only the public headers, Catch2 and the two headers beside
// it, so a transport outside this tree can use it too:
//
//   TEST_CASE("my transport keeps the contract") {
//     boltccl::contract::check(*my::make_transport(), *my::make_transport());
//   }
#pragma once

#include <boltccl/transport.hpp>

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <poll.h>

#include <numeric>

#include "thread_pairing.hpp"
#include "traffic.hpp"

namespace boltccl::contract {

inline void check_traits(const Ends& ends) {
  const LinkTraits traits = ends[0].traits();
  CHECK(traits == ends[1].traits());
  CHECK(traits.latency > 0);
  CHECK(traits.rate > 0);
  CHECK(traits.frame_bytes > 0);
  REQUIRE(traits.piece_bytes > 0);
  CHECK(traits.window_bytes >= 4 * traits.piece_bytes);
}

// Every size up to a little over a page, and the edges of each larger unit that a link might have.
inline void check_sizes(const Ends& ends) {
  Sizes sizes(4200);
  std::iota(sizes.begin(), sizes.end(), 0);
  Sizes edges = {ends[0].traits().piece_bytes, 3 * ends[0].traits().piece_bytes};
  for (std::size_t power = 8192; power <= std::size_t{1} << 20; power *= 2) edges.push_back(power);
  for (const std::size_t edge : edges) {
    for (const std::size_t size : {edge - 65, edge - 64, edge - 63, edge - 1, edge, edge + 1}) {
      sizes.push_back(std::min(size, largest_payload));
    }
  }
  sizes.push_back(largest_payload);
  CHECK_NOTHROW(ends.transfer(0, sizes));
}

inline void check_manners(const Ends& ends) {
  for (const Manner manner : {Manner::part_views, Manner::reads, Manner::mixed}) {
    CAPTURE(static_cast<int>(manner));
    CHECK_NOTHROW(ends.transfer(1, random_sizes(200, 300000, 1), manner));
  }
}

// Once flush has said so, a message arrives with no more help from its sender.
inline void check_round_trips(const Ends& ends) {
  int from = 0;
  for (const std::size_t size : random_sizes(600, 8000, 2)) {
    Sender sender(ends[from], {size});
    Receiver receiver(ends[1 - from], {size});
    until([&] { return sender.step(); });
    until([&] { return receiver.step(); });
    from = 1 - from;
  }
  Envelope envelope;
  CHECK_FALSE(ends[0].next(envelope));
  CHECK_FALSE(ends[1].next(envelope));
}

// A link that nobody reads fills up, loses nothing, and does not hold up the other direction.
inline void check_back_pressure(const Ends& ends, std::size_t size) {
  constexpr std::size_t too_much = std::size_t{48} << 20;
  const std::size_t count = too_much / (size + sizeof(Header));
  Sender sender(ends[0], Sizes(count, size));
  Receiver holder(ends[1], Sizes(count, size));
  until([&] {
    sender.step();
    return holder.begin();
  });
  for (int turn = 0; turn < 100; ++turn) {
    ends.tend();
    sender.step();
  }
  REQUIRE(sender.sent() < count);

  CHECK_NOTHROW(ends.transfer(1, random_sizes(600, 200000, 3)));
  CHECK_NOTHROW(ends.finish(sender, holder));
}

inline void check_both_ways_at_once(const Ends& ends) {
  const std::array sizes = {random_sizes(1000, 400000, 4), random_sizes(1000, 400000, 5)};
  const auto drive = [&](int side) {
    Sender sender(ends[side], sizes[side]);
    Receiver receiver(ends[side], sizes[1 - side], Manner::mixed);
    until([&] {
      ends[side].tend(Clock::now());
      const bool sent = sender.step();
      return receiver.step() && sent;
    });
  };
  auto other = std::async(std::launch::async, drive, 1);
  CHECK_NOTHROW(drive(0));
  CHECK_NOTHROW(other.get());
}

inline void check_wake_up(const Ends& ends) {
  for (int turn = 0; turn < 3; ++turn) {
    Receiver receiver(ends[1], {100});
    REQUIRE_FALSE(receiver.step());
    pollfd watched = {ends[1].arm(), POLLIN, 0};
    if (watched.fd < 0) return;
    CHECK(::poll(&watched, 1, 0) == 0);
    Sender sender(ends[0], {100});
    until([&] { return sender.step(); });
    CHECK(::poll(&watched, 1, std::chrono::milliseconds(patience).count()) == 1);
    ends.finish(receiver);
  }
}

// One end may begin to close while its last messages are still unread.
inline void check_close(Ends& ends) {
  const Sizes sizes = {1, 0, 5000};
  Sender sender(ends[0], sizes);
  until([&] { return sender.step(); });
  Receiver receiver(ends[1], sizes);
  bool closed = false;
  until([&] {
    closed = closed || ends[0].close();
    return receiver.step();
  });
  if (closed) ends.destroy(0);
  CHECK_NOTHROW(ends.close());
}

// Each transport serves one end. The endpoints name any devices that it needs.
inline void check(Transport& first, Transport& second,
                  const std::array<Endpoint, 2>& endpoints = {{{0, "here", {}}, {1, "here", {}}}}) {
  Meeting meeting(endpoints, patience);
  Ends ends(first, second, meeting);
  check_traits(ends);
  check_round_trips(ends);
  check_sizes(ends);
  check_manners(ends);
  CHECK_NOTHROW(ends.transfer(0, Sizes(2000, 0)));
  check_back_pressure(ends, 3000);
  check_back_pressure(ends, ends[0].traits().piece_bytes);
  check_both_ways_at_once(ends);
  check_wake_up(ends);
  check_close(ends);

  Ends unused(first, second, meeting);
  CHECK_NOTHROW(unused.close());
}

}  // namespace boltccl::contract
