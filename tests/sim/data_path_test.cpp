#include <algorithm>
#include <future>
#include <random>

#include "end.hpp"
#include "support/catch.hpp"

namespace boltccl::sim::test {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

Spec timed(Wire wire, int cables = 1) {
  Spec spec = two_hosts(Profile::macos27, cables);
  spec.delay = true;
  spec.cables[0].wires[0] = wire;
  return spec;
}

// Sends and receives seeded messages, eight at a time. Returns how many arrived as they were sent.
int stream(const End& end, int messages) {
  constexpr int window = 8;
  constexpr std::uint32_t slot = half / window;
  std::mt19937 random(1);
  std::vector<std::uint32_t> lengths(messages);
  for (std::uint32_t& length : lengths) length = 1 + random() % slot;
  const auto post_send = [&](int index) {
    if (index >= messages) return;
    std::fill_n(end.outgoing() + index % window * slot, lengths[index], std::byte(index));
    end.send(lengths[index], index % window * slot);
  };
  const auto post_receive = [&](int index) {
    if (index < messages) end.receive(lengths[index], index % window * slot);
  };
  for (int index = 0; index < window; ++index) {
    post_send(index);
    post_receive(index);
  }
  int intact = 0;
  for (int sent = 0, received = 0; sent < messages || received < messages;) {
    const ibv_wc completion = end.wait();
    if (completion.opcode == IBV_WC_SEND) {
      post_send(sent++ + window);
      continue;
    }
    const std::byte* data = end.incoming() + received % window * slot;
    const auto same = std::count(data, data + completion.byte_len, std::byte(received));
    if (completion.status == IBV_WC_SUCCESS && same == lengths[received]) ++intact;
    post_receive(received++ + window);
  }
  return intact;
}

}  // namespace

TEST_CASE("threads stream messages both ways, in order and past the end of every ring") {
  const Connected link(GENERATE(two_hosts(), timed({})));
  constexpr int messages = 4000;
  auto other = std::async(std::launch::async, [&] { return stream(link.b, messages); });
  CHECK(stream(link.a, messages) == messages);
  CHECK(other.get() == messages);
  CHECK(link.counters(0, 0).messages == messages);
  CHECK(link.counters(0, 0).frames > 2 * 8192);
  CHECK(link.broken().empty());
}

TEST_CASE("both queues can be full at the greatest depth") {
  const Connected link(two_hosts(), {.frames = 4095, .completions = 4096});
  for (int index = 0; index < 4095; ++index) {
    link.b.receive(1, index);
    link.a.send(1, index);
  }
  CHECK(link.a.poll().size() == 4095);
  for (int index = 4095; index < 8190; ++index) link.a.send(1, index);
  CHECK(link.b.poll().size() == 4095);
  for (int index = 4095; index < 8190; ++index) link.b.receive(1, index);
  CHECK(link.b.poll().size() == 4095);
  CHECK(link.a.poll().size() == 4095);
  CHECK(std::equal(link.a.outgoing(), link.a.outgoing() + 8190, link.b.incoming()));
}

TEST_CASE("a send waits for its receive, and arrives with no further call by the sender") {
  const Connected link(GENERATE(two_hosts(), timed({})));
  link.a.send(100);
  CHECK(link.a.poll().empty());
  link.b.receive(frame);
  const ibv_wc arrived = link.b.wait();
  CHECK(arrived.status == IBV_WC_SUCCESS);
  CHECK(arrived.opcode == IBV_WC_RECV);
  CHECK(arrived.byte_len == 100);
  CHECK(arrived.qp_num == link.b.pair->qp_num);
  CHECK(arrived.wr_id == link.b.buffer(frame, half).addr);
  CHECK(link.a.wait().opcode == IBV_WC_SEND);
  CHECK(link.counters().sends_without_receive == 1);
}

TEST_CASE("a completed send arrives after its queue pair has been replaced") {
  Connected link;
  link.b.receive(frame);
  link.a.send(frame);
  link.a.wait();
  link.a.release();
  const End successor(link.spec().cables[0].devices[0]);
  CHECK(link.b.wait().status == IBV_WC_SUCCESS);
  CHECK(std::equal(link.a.outgoing(), link.a.outgoing() + frame, link.b.incoming()));
}

TEST_CASE("a linked list is one call, and an unsignalled send completes too") {
  const Connected link;
  link.b.receive(frame);
  link.b.receive(frame, frame);
  ibv_sge buffer = link.a.buffer(frame);
  ibv_send_wr first = send_of(buffer);
  ibv_send_wr second = send_of(buffer);
  first.send_flags = 0;
  first.next = &second;
  REQUIRE(link.a.post(first) == 0);
  CHECK(link.a.poll().size() == 2);
  CHECK(link.b.poll().size() == 2);
  CHECK(link.counters(0, 0).post_calls == 1);
  CHECK(link.counters(0, 0).bytes == 2 * frame);
}

TEST_CASE("a message longer in bytes than its receive stays inside the buffer") {
  const Connected link;
  link.b.receive(10);
  link.a.send(20);
  CHECK(link.b.wait().status == IBV_WC_LOC_LEN_ERR);
  CHECK(link.b.incoming()[10] == std::byte{0});
}

TEST_CASE("a posted receive loses what its buffer held, unless buffers go unchecked") {
  Spec spec = two_hosts();
  spec.check_buffers = GENERATE(true, false);
  const Connected link(spec);
  link.b.receive(frame);
  CHECK((link.b.incoming()[frame - 1] != std::byte{0}) == spec.check_buffers);
}

// The tests below bound times from below only, which no load on the machine can upset.

TEST_CASE("a send completes before it is delivered, and each direction has its own latency") {
  Spec spec = timed({.latency_us = 1e6});
  spec.slow_down = 1000;
  const Connected link(spec);
  link.b.receive(frame);
  link.a.send(frame);
  CHECK(link.a.wait().opcode == IBV_WC_SEND);
  link.a.receive(frame);
  link.b.send(frame);
  CHECK(link.a.wait().opcode == IBV_WC_RECV);
  CHECK(link.b.wait().opcode == IBV_WC_SEND);
  CHECK(link.b.poll().empty());
}

TEST_CASE("the queue pairs of a cable share its rate") {
  const Connected first(timed({.gigabytes_per_second = 0.01}));  // 409.6 us a frame
  const Link second(first, 0);
  second.connect();
  const auto start = Clock::now();
  first.b.receive(half);
  first.a.send(half);
  second.b.receive(1);
  second.a.send(1);
  second.b.wait();
  CHECK(Clock::now() - start >= 65 * 409us);
}

TEST_CASE("a busy cable does not hold up another") {
  Spec spec = timed({.gigabytes_per_second = 1e-3}, 2);
  spec.slow_down = 1000;  // 4 s a frame
  const Connected busy(spec);
  const Link other(busy, 1);
  other.connect();
  busy.b.receive(half);
  busy.a.send(half);
  other.b.receive(frame);
  other.a.send(frame);
  CHECK(other.b.wait().status == IBV_WC_SUCCESS);
  CHECK(busy.a.poll().empty());
}

TEST_CASE("a slow cable and a post cost hold things back") {
  Spec spec = timed({.latency_us = 10});
  spec.slow_down = 10;
  spec.post_cost_us = 300;
  Connected link(spec);
  link.inject({.kind = FaultKind::slow, .value = 200});
  const auto start = Clock::now();
  link.b.receive(frame);
  link.a.send(frame);
  CHECK(Clock::now() - start >= 6ms);
  link.b.wait();
  CHECK(Clock::now() - start >= 26ms);
}

}  // namespace boltccl::sim::test
