#include <functional>
#include <future>
#include <thread>

#include "end.hpp"
#include "support/catch.hpp"

namespace boltccl::sim::test {
namespace {

void prove(const Link& link) {
  REQUIRE(carries(link.a, link.b));
  REQUIRE(carries(link.b, link.a));
}

// Makes `call` while another thread is inside a post on the same context.
std::string broken_by_overlap(const std::function<void(End&, ibv_qp*)>& call) {
  Spec spec = two_hosts();
  spec.post_cost_us = 200'000;
  // On a busy machine this thread may wake only after the post has ended.
  for (int attempt = 0; attempt < 20; ++attempt) {
    Connected link(spec);
    ibv_qp* spare = link.a.create_pair();
    auto posting = std::async(std::launch::async, [&] { link.a.receive(frame); });
    while (link.counters().post_calls == 0) std::this_thread::yield();
    call(link.a, spare);
    posting.get();
    if (link.live_objects(0, 0).queue_pairs == 2) ibv_destroy_qp(spare);
    if (!link.broken().empty()) return link.broken();
  }
  return {};
}

}  // namespace

TEST_CASE("a sound life breaks no rule and leaves no object") {
  Connected link;
  prove(link);
  CHECK(link.live_objects().total() == 10);
  link.a.release();
  link.b.release();
  CHECK(link.broken().empty());
  CHECK(link.live_objects().total() == 0);
}

TEST_CASE("a malformed request breaks its rule in every profile") {
  const Connected link(two_hosts(GENERATE(Profile::macos27, Profile::tn3205)));
  ibv_sge buffer = link.a.buffer(frame);
  ibv_send_wr send = send_of(buffer);
  ibv_recv_wr receive = receive_of(buffer);
  std::string expected;
  SECTION("RDMA WRITE, immediate data and inline data") {
    for (const ibv_wr_opcode opcode : {IBV_WR_RDMA_WRITE, IBV_WR_SEND_WITH_IMM}) {
      ibv_send_wr other = send;
      other.opcode = opcode;
      CHECK(link.a.post(other) == -22);
    }
    send.send_flags |= IBV_SEND_INLINE;
    CHECK(link.a.post(send) == -22);
    expected = "opcode opcode opcode";
  }
  SECTION("no entry, or two") {
    send.num_sge = 2;
    receive.num_sge = 0;
    CHECK(link.a.post(send) == -22);
    CHECK(link.a.post(receive) == -22);
    expected = "sge_count sge_count";
  }
  SECTION("no bytes") {
    buffer.length = 0;
    CHECK(link.a.post(send) == -22);
    expected = "empty_message";
  }
  CHECK(link.broken() == expected);
}

TEST_CASE("unequal frame counts break the rule, whichever is longer") {
  const Connected link;
  const bool receive_is_longer = GENERATE(true, false);
  link.b.receive(receive_is_longer ? frame + 1 : frame);
  link.a.send(receive_is_longer ? frame : frame + 1);
  link.b.poll();
  link.b.poll();
  REQUIRE(link.broken() == "frame_count");
  CHECK(link.violations()[0].message.starts_with(
      "simulated device rdma_en3 of host 1: rule frame_count is broken: a send of"));
}

TEST_CASE("a long send spills into one-frame receives") {
  const Connected link;
  link.b.receive(frame);
  link.b.receive(frame, frame);
  link.a.send(2 * frame);
  const std::vector<ibv_wc> arrived = link.b.poll();
  REQUIRE(arrived.size() == 2);
  CHECK(arrived[0].status == IBV_WC_LOC_LEN_ERR);
  CHECK(arrived[1].status == IBV_WC_SUCCESS);
  CHECK(link.broken() == "frame_count");
}

TEST_CASE("a send's buffer must not change before its completion") {
  Spec spec = two_hosts();
  spec.check_buffers = GENERATE(true, false);
  const Connected link(spec);
  link.b.receive(2 * frame);
  link.a.send(2 * frame);
  link.b.wait();
  link.a.outgoing()[2 * frame - 1] ^= std::byte{1};
  link.a.wait();
  CHECK(link.broken() == (spec.check_buffers ? "buffer_changed" : ""));
}

TEST_CASE("a full queue counts frames, gives -12 and leaves bad_wr alone") {
  const Connected link(two_hosts(), {.frames = 4});
  link.a.send(3 * frame);
  ibv_sge buffer = link.a.buffer(frame + 1);
  ibv_send_wr work = send_of(buffer);
  ibv_send_wr* refused = nullptr;
  CHECK(ibv_post_send(link.a.pair, &work, &refused) == -12);
  CHECK(refused == nullptr);
  link.a.receive(3 * frame);
  CHECK(link.a.post(receive_of(buffer)) == -12);
  CHECK(link.broken() == "queue_overflow queue_overflow");
}

TEST_CASE("the completion queue must hold every outstanding request") {
  const Connected link(two_hosts(), {.completions = 2});
  link.a.send(frame);
  link.a.receive(frame);
  CHECK(link.broken().empty());
  CHECK_THROWS(link.a.send(frame));
  CHECK(link.broken() == "cq_overflow");
}

TEST_CASE("a region must be aligned, of a safe size and within 4 GiB") {
  const Connected link;
  constexpr std::uintptr_t boundary = std::uintptr_t{7} << 32;
  const auto registers = [&](std::uintptr_t start, std::size_t bytes) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): registering does not touch the memory
    ibv_mr* region = ibv_reg_mr(link.a.domain, reinterpret_cast<void*>(start), bytes, 0);
    return region != nullptr && ibv_dereg_mr(region) == 0;
  };
  CHECK(registers(boundary, 16'384'000));
  CHECK(registers(boundary - 65536, 65536));
  CHECK_FALSE(registers(boundary + 64, frame));
  CHECK_FALSE(registers(boundary, 16'384'001));
  CHECK_FALSE(registers(boundary, 4));
  CHECK_FALSE(registers(boundary - 65536, 65537));
  CHECK(link.broken() == "region_alignment region_size region_size region_boundary");
}

TEST_CASE("posting too early breaks a rule, which the technote does not have") {
  const bool strict = GENERATE(true, false);
  const Entered cluster(two_hosts(strict ? Profile::macos27 : Profile::tn3205));
  const Link link(cluster, 0);
  ibv_sge buffer = link.b.buffer(frame, half);
  CHECK(link.b.post(receive_of(buffer)) == (strict ? -22 : 0));
  link.a.connect(link.b.address());
  link.a.send(frame);
  CHECK(link.a.poll().size() == (strict ? 1 : 0));
  link.b.connect(link.a.address());
  CHECK(link.b.poll().size() == (strict ? 0 : 1));
  CHECK(cluster.broken() == (strict ? "early_receive peer_not_ready" : ""));
}

TEST_CASE("a move to RESET breaks a rule") {
  const Connected link;
  CHECK(link.a.move_to(IBV_QPS_RESET) != 0);
  CHECK(link.broken() == "reset");
}

TEST_CASE("only a queue pair whose warm-up failed may be destroyed with work posted") {
  Connected link;
  std::string expected;
  SECTION("it worked") {
    prove(link);
    expected = "destroy_with_work";
  }
  SECTION("it never heard from the other end") { REQUIRE(carries(link.a, link.b)); }
  SECTION("small messages passed, and a large one did not") {
    link.inject({.kind = FaultKind::stall, .host = 1});
    prove(link);
    REQUIRE_FALSE(carries(link.b, link.a, 2 * frame));
  }
  link.a.receive(frame);
  link.a.release();
  CHECK(link.broken() == expected);
}

TEST_CASE("a region must outlive the work posted in it") {
  Connected link;
  link.b.receive(frame);
  ibv_dereg_mr(std::exchange(link.b.region, nullptr));
  link.a.send(frame);
  CHECK(link.b.wait().status == IBV_WC_LOC_PROT_ERR);
  CHECK(link.broken() == "destroy_with_work");
}

TEST_CASE("calls on one context must not overlap") {
  CHECK(broken_by_overlap([](End&, ibv_qp* spare) { ibv_destroy_qp(spare); }) ==
        "destroy_during_post");
  CHECK(broken_by_overlap([](End& end, ibv_qp*) { end.poll(); }) == "concurrent_calls");
}

TEST_CASE("nothing may be released after a loss that the program could know of") {
  Connected link;
  prove(link);
  std::size_t expected = 0;
  SECTION("work is stranded") {
    link.a.receive(frame);
    link.inject({.kind = GENERATE(FaultKind::unplug, FaultKind::peer_death)});
    expected = 1;
  }
  SECTION("it has seen the port down") {
    link.inject({.kind = FaultKind::unplug});
    CHECK(link.a.port().state == IBV_PORT_DOWN);
    expected = 5;
  }
  SECTION("the cable went after the link was drained") { link.inject({.kind = FaultKind::unplug}); }
  link.a.release();
  CHECK(link.violations().size() == expected);
  for (const Violation& violation : link.violations()) {
    CHECK(violation.rule == Rule::release_after_loss);
  }
}

}  // namespace boltccl::sim::test
