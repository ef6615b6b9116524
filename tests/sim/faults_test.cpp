#include <algorithm>
#include <thread>

#include "end.hpp"
#include "support/catch.hpp"

namespace boltccl::sim::test {
namespace {

bool has_ipv4_at(const End& end, int index) {
  const ibv_gid gid = end.address(index).gid;
  return gid.raw[10] == 0xff && gid.raw[11] == 0xff && gid.raw[12] == 127;
}

}  // namespace

TEST_CASE("a send without a receive can vanish, or take its direction with it") {
  const bool kills = GENERATE(false, true);
  Connected link;
  link.inject({.kind = kills ? FaultKind::kill_without_receive : FaultKind::drop_without_receive});
  CHECK(carries(link.a, link.b));
  link.a.send(1);
  CHECK(link.a.wait().status == IBV_WC_SUCCESS);
  CHECK(carries(link.a, link.b) == !kills);
  CHECK(carries(link.b, link.a));
}

TEST_CASE("a fresh queue pair is dead one way, and a later one is sound") {
  Entered cluster;
  cluster.inject({.kind = FaultKind::dead_queue_pair, .host = 0, .times = 2, .value = 64});
  for (int attempt = 0; attempt < 3; ++attempt) {
    const Link link(cluster, 0);
    link.connect();
    CHECK(carries(link.b, link.a));
    CHECK(carries(link.a, link.b, 64));
    CHECK(carries(link.a, link.b, 65) == (attempt == 2));
  }
  CHECK(cluster.broken().empty());
}

TEST_CASE(
    "a fault hits one direction of one cable, from a given message, a given number of times") {
  Connected link(two_hosts(Profile::macos27, 2));
  const Link other(link, 1);
  other.connect();
  link.inject({.kind = FaultKind::corrupt_frame, .cable = 0, .host = 0, .after = 2, .times = 2});
  for (const bool sound : {true, true, false, false, true}) {
    CHECK(carries(link.a, link.b) == sound);
    CHECK(carries(link.b, link.a));
    CHECK(carries(other.a, other.b));
  }
  CHECK(link.counters(0, 0).messages_harmed == 2);
  CHECK(link.counters().messages_harmed == 2);
}

TEST_CASE("corruption flips one bit and reports success") {
  Connected link;
  link.inject({.kind = FaultKind::corrupt_frame, .value = frame + 7});
  link.b.receive(2 * frame);
  link.a.send(2 * frame);
  CHECK(link.a.wait().status == IBV_WC_SUCCESS);
  CHECK(link.b.wait().status == IBV_WC_SUCCESS);
  link.b.incoming()[frame + 7] ^= std::byte{0x10};
  CHECK(std::equal(link.a.outgoing(), link.a.outgoing() + 2 * frame, link.b.incoming()));
  CHECK(link.broken().empty());
}

TEST_CASE("a repeated message fills two receives") {
  Connected link;
  link.inject({.kind = FaultKind::repeat, .times = 1});
  link.a.send(frame);
  for (int copy = 0; copy < 2; ++copy) {
    link.b.receive(frame);
    CHECK(link.b.wait().status == IBV_WC_SUCCESS);
    CHECK(std::equal(link.a.outgoing(), link.a.outgoing() + frame, link.b.incoming()));
  }
  CHECK(link.a.wait().status == IBV_WC_SUCCESS);
  CHECK(carries(link.a, link.b));
  CHECK(link.broken().empty());
}

TEST_CASE("a one-way cable completes its sends, and can be repaired") {
  Connected link;
  link.inject({.kind = FaultKind::one_way, .host = 0});
  link.b.receive(frame);
  link.a.send(1);
  CHECK(link.a.wait().status == IBV_WC_SUCCESS);
  CHECK(link.b.poll().empty());
  CHECK(carries(link.b, link.a));
  link.repair();
  link.a.send(2);
  CHECK(link.b.wait().byte_len == 2);
}

TEST_CASE("a long message stalls, and blocks what follows") {
  const bool by_profile = GENERATE(true, false);
  Connected link(two_hosts(by_profile ? Profile::macos26_2 : Profile::macos26));
  if (!by_profile) link.inject({.kind = FaultKind::stall, .value = 4});
  const std::uint32_t longest = by_profile ? frame : 4 * frame;
  CHECK(carries(link.a, link.b, longest));
  CHECK_FALSE(carries(link.a, link.b, longest + 1));
  link.b.receive(1);
  link.a.send(1);
  CHECK(link.a.poll().empty());
  CHECK(link.b.poll().empty());
  CHECK(link.broken().empty());
}

TEST_CASE("a lost frame shifts the messages after it") {
  const std::uint32_t frames = GENERATE(1, 3);
  const std::uint32_t bytes = frames * frame;
  Connected link;
  link.inject({.kind = FaultKind::lose_frame, .times = 1});
  for (const std::uint32_t offset : {0U, bytes}) {
    link.b.receive(bytes, offset);
    link.a.send(bytes, offset);
  }
  CHECK(link.a.poll().size() == 2);
  const std::vector<ibv_wc> arrived = link.b.poll();
  REQUIRE(arrived.size() == 1);
  CHECK(arrived[0].status == (frames == 1 ? IBV_WC_SUCCESS : IBV_WC_LOC_LEN_ERR));
  CHECK(std::equal(link.b.incoming(), link.b.incoming() + bytes, link.a.outgoing() + frame));
  CHECK(link.broken().empty());
}

TEST_CASE("a queue pair expires only if it idles for too long") {
  Connected link;
  link.inject({.kind = FaultKind::idle_expiry, .host = 0, .value = 0.01});
  link.inject({.kind = FaultKind::idle_expiry, .host = 1, .value = 1000});
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  CHECK_FALSE(carries(link.a, link.b));
  CHECK(carries(link.b, link.a));
}

TEST_CASE("a cut cable falls silent both ways, and only new queue pairs work once it is back") {
  const FaultKind kind = GENERATE(FaultKind::unplug, FaultKind::port_down, FaultKind::peer_death);
  Connected link;
  link.inject({.kind = kind, .host = 0, .after = 1});
  CHECK(carries(link.a, link.b));
  CHECK_FALSE(carries(link.a, link.b));
  link.b.send(1);
  CHECK(link.b.poll().empty());
  CHECK(link.b.port().state == (kind == FaultKind::peer_death ? IBV_PORT_ACTIVE : IBV_PORT_DOWN));
  link.repair();
  CHECK_FALSE(carries(link.b, link.a));
  const Link fresh(link, 0);
  fresh.connect();
  CHECK(carries(fresh.a, fresh.b));
}

TEST_CASE("a host without devices leaves its neighbour's port down") {
  Entered cluster;
  cluster.inject({.kind = FaultKind::no_devices, .host = 0});
  REQUIRE(device_names() == std::vector<std::string>{"rdma_en3"});
  ibv_context* context = open_device("rdma_en3");
  CHECK(ibv_alloc_pd(context) == nullptr);
  CHECK(ibv_create_cq(context, 1, nullptr, nullptr, 0) == nullptr);
  CHECK(errno == 16);
  CHECK(ibv_close_device(context) == 0);
  CHECK(cluster.broken().empty());
}

TEST_CASE("the IPv4 address can be at index 2, or absent") {
  Entered cluster;
  const Link link(cluster, 0);
  CHECK(has_ipv4_at(link.a, 1));
  SECTION("at index 2") {
    cluster.inject({.kind = FaultKind::ipv4_at_index_2, .host = 0});
    CHECK(has_ipv4_at(link.a, 2));
    CHECK(End("rdma_en2").move_to_rtr(link.b.address(), 1) == 22);
    link.a.connect(link.b.address(), 2);
    link.b.connect(link.a.address(2));
  }
  SECTION("absent") {
    cluster.inject({.kind = FaultKind::no_ipv4, .host = 0});
    CHECK_FALSE((has_ipv4_at(link.a, 1) || has_ipv4_at(link.a, 2)));
    CHECK(End("rdma_en2").move_to_rtr(link.b.address(), 1) == 22);
    link.a.connect(link.b.address(0), 0);
    link.b.connect(link.a.address(0), 0);
  }
  CHECK(carries(link.a, link.b));
}

TEST_CASE("crossed cables give 60, and join the other ends") {
  Spec spec = two_hosts(Profile::macos27, 2);
  spec.crossed = {{0, 1}};
  Entered cluster(spec);
  const Link first(cluster, 0);
  const Link second(cluster, 1);
  CHECK(first.b.move_to_rtr(first.a.address()) == 60);
  CHECK(first.b.move_to_rtr(second.a.address()) == 22);  // a failed queue pair is spent
  first.a.connect(second.b.address());
  second.b.connect(first.a.address());
  CHECK(carries(first.a, second.b));

  cluster.cross(0, 1);
  CHECK_FALSE(carries(first.a, second.b));
  const Link mended(cluster, 0);
  mended.connect();
  CHECK(carries(mended.a, mended.b));
}

}  // namespace boltccl::sim::test
