#include <algorithm>
#include <atomic>

#include "harness.hpp"

namespace boltccl::testing {
namespace {

using Data = std::vector<std::uint8_t>;

// Around a slot, the eager allowance and the window.
constexpr std::array<std::size_t, 9> lengths = {
    0, 1, 24, 25, 4097, 70'001, 256 << 10, (256 << 10) + 1, large};

void send_pattern(const Communicator& comm, std::size_t bytes, int peer, int tag) {
  const Data data = pattern(bytes, tag);
  comm.send(data, peer, tag);
}

void receive_pattern(const Communicator& comm, std::size_t bytes, int source, int tag) {
  Data data(bytes);
  const Status status = comm.receive(data, source, tag);
  EXPECT(status.source == source && status.tag == tag && status.bytes == bytes);
  EXPECT(data == pattern(bytes, tag));
}

}  // namespace

TEST_CASE("short messages go at once, whatever long ones are pending and credit is owed") {
  on_each_transport(2, [](Communicator& world) {
    const int peer = 1 - world.rank();
    const Data long_one = pattern(large, 1);
    for (const std::size_t bytes : {4, 100'000, 27'000, 256 << 10, 256 << 10}) {
      std::array pending = {world.async().send(long_one, peer, 1),
                            world.async().send(long_one, peer, 1)};
      send_pattern(world, bytes, peer, 2);
      world.barrier();
      receive_pattern(world, bytes, peer, 2);
      for (int each = 0; each < 2; ++each) receive_pattern(world, large, peer, 1);
      for (Request& request : pending) request.wait();
      world.barrier();
    }
  });
}

TEST_CASE("an exception with a receive pending aborts the communicator") {
  on_ranks(1, {}, [](Communicator& world) {
    Data data(1);
    EXPECT_ERROR(BOLTCCL_INVALID_ARGUMENT, "tag", {
      const Request pending = world.async().receive(data, 0);
      world.send(data, 0, -5);
    });
    EXPECT_ERROR(BOLTCCL_ABORTED, "aborted", world.barrier());
  });
}

TEST_CASE("a message of any length arrives, whichever end is first") {
  on_each_transport(2, [](Communicator& world) {
    for (const int late : {0, 1}) {
      for (const std::size_t bytes : lengths) {
        world.barrier();
        if (world.rank() == late) pause(std::chrono::milliseconds(2));
        (world.rank() == 0 ? send_pattern : receive_pattern)(world, bytes, 1 - world.rank(), 7);
      }
    }
  });
}

TEST_CASE("unmatched messages hold up neither later ones nor collectives") {
  on_each_transport(2, [](Communicator& world) {
    std::vector<Data> messages;
    std::vector<Request> sends;
    for (int tag = 0; world.rank() == 0 && tag < std::ssize(lengths); ++tag) {
      messages.push_back(pattern(lengths.at(lengths.size() - 1 - tag), tag));
      sends.push_back(world.async().send(messages.back(), 1, tag));
    }
    check_all_reduce(world, large / 8);
    for (int tag = std::ssize(lengths) - 1; world.rank() == 1 && tag >= 0; --tag) {
      receive_pattern(world, lengths.at(lengths.size() - 1 - tag), 0, tag);
    }
    for (Request& send : sends) send.wait();
  });
}

TEST_CASE("wildcards report source, tag and length, and never overtake") {
  constexpr int count = 40;
  const auto length = [](int source, int index) { return lengths.at((source + 2 * index) % 8); };
  on_each_transport(4, [&](Communicator& world) {
    if (world.rank() > 0) {
      std::vector<Data> messages;
      std::vector<Request> sends;
      for (int index = 0; index < count; ++index) {
        messages.push_back(pattern(length(world.rank(), index), index));
        sends.push_back(world.async().send(messages.back(), 0, index % 3));
      }
      for (Request& send : sends) send.wait();
      return;
    }
    std::array<int, 4> next{};
    Data space(1 << 20);
    for (int received = 0; received < 3 * count; ++received) {
      const Status status = world.receive(space, any_source, any_tag);
      const int index = next.at(status.source)++;
      EXPECT(status.tag == index % 3 && status.bytes == length(status.source, index));
      EXPECT(
          std::ranges::equal(std::span(space).first(status.bytes), pattern(status.bytes, index)));
    }
  });
}

TEST_CASE("receives are matched in the order in which they were posted") {
  on_each_transport(2, [](Communicator& world) {
    std::array<std::array<int, 1>, 4> slots{};
    if (world.rank() == 0) {
      world.barrier();
      for (const std::array<int, 1> value : {std::array{1}, {2}, {3}}) world.send(value, 1, 5);
      return world.send(slots[0], 1, 6);
    }
    slots[0] = {-1};
    std::array receives = {
        world.async().receive(slots[0], 0, 6), world.async().receive(slots[1], any_source, 5),
        world.async().receive(slots[2], 0, any_tag), world.async().receive(slots[3], 0, 5)};
    world.barrier();
    for (int i = 3; i >= 0; --i) {
      EXPECT(receives.at(i).wait().tag == (i == 0 ? 6 : 5) && slots.at(i)[0] == i);
    }
  });
}

TEST_CASE("a receive that is too short keeps the start, and fails alone") {
  on_each_transport(2, [](Communicator& world) {
    for (const int late : {0, 1}) {
      for (const auto& [sent, room] : {std::pair<std::size_t, std::size_t>{100, 99},
                                       {100, 0},
                                       {large, 5},
                                       {large, large - 1}}) {
        if (world.rank() == late) pause(std::chrono::milliseconds(5));
        if (world.rank() == 0) {
          send_pattern(world, sent, 1, 3);
          continue;
        }
        Data space(room + 1, 0xee);
        Status status{};
        EXPECT_ERROR(BOLTCCL_TRUNCATED, "room for only " + std::to_string(room),
                     detail::check(boltccl_receive(space.data(), room, BOLTCCL_UINT8, 0, any_tag,
                                                   &status, world.handle(), nullptr)));
        Data start = pattern(room, 3);
        start.push_back(0xee);
        EXPECT(space == start && status.tag == 3 && status.bytes == room);
      }
    }
    check_all_reduce(world);
  });
}

TEST_CASE("exchanges round a ring cannot deadlock, also with oneself") {
  for (const int size : {1, 2, 3}) {
    on_each_transport(size, [&](Communicator& world) {
      for (int distance = 0; distance < std::min(size, 2); ++distance) {
        const int source = (world.rank() + size - distance) % size;
        for (const std::size_t bytes : lengths) {
          const Data own = pattern(bytes, world.rank());
          Data theirs(bytes);
          world.send_receive(own, (world.rank() + distance) % size, theirs, source);
          EXPECT(theirs == pattern(bytes, source));
        }
      }
    });
  }
}

TEST_CASE("a short message to oneself needs no receive to be waiting") {
  on_ranks(1, {}, [](Communicator& world) {
    send_pattern(world, 1000, 0, 1);
    send_pattern(world, 0, 0, 2);
    receive_pattern(world, 0, 0, 2);
    receive_pattern(world, 1000, 0, 1);
  });
}

TEST_CASE("communicators keep their messages apart") {
  on_each_transport(2, [](Communicator& world) {
    const Communicator copy = world.duplicate();
    if (world.rank() == 0) {
      send_pattern(world, 10, 1, 0);
      send_pattern(copy, 20, 1, 0);
    } else {
      receive_pattern(copy, 20, 0, 0);
      receive_pattern(world, 10, 0, 0);
    }
  });
}

TEST_CASE("a flood of sends waits for the receiver, and so takes bounded memory") {
  constexpr int count = 10'000;
  constexpr std::size_t bytes = 1000;
  for (const char* transport : transports) {
    std::atomic<int> sent = 0;
    on_ranks(2, {.transport = transport}, [&](Communicator& world) {
      if (world.rank() == 0) {
        for (; sent < count; ++sent) send_pattern(world, bytes, 1, sent);
        return;
      }
      await([&] { return sent > 100; });
      pause(std::chrono::milliseconds(100));
      for (int index = 0; index < count; ++index) {
        EXPECT(sent <= index + static_cast<int>((1 << 20) / bytes));
        receive_pattern(world, bytes, 0, index);
      }
    });
  }
}

TEST_CASE("tens of thousands of sends and receives may be pending") {
  constexpr int count = 30'000;
  on_each_transport(2, [](Communicator& world) {
    std::vector<int> values(count);
    std::vector<Request> requests;
    if (world.rank() == 1) world.barrier();
    for (int index = 0; index < count; ++index) {
      const std::span value(&values[index], 1);
      if (world.rank() == 0) value[0] = index;
      requests.push_back(world.rank() == 0 ? world.async().send(value, 1)
                                           : world.async().receive(value, 0));
    }
    if (world.rank() == 0) world.barrier();
    for (int index = 0; index < count; ++index) {
      requests[index].wait();
      EXPECT(values[index] == index);
    }
  });
}

}  // namespace boltccl::testing
