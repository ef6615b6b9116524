#include <cerrno>

#include "end.hpp"
#include "support/catch.hpp"

namespace boltccl::sim::test {
namespace {

// How many more objects the device gives, and its errno when it stops.
template <class Make, class Destroy>
std::pair<int, int> exhaust(Make make, Destroy destroy) {
  std::vector<decltype(make())> objects;
  while (auto* object = make()) objects.push_back(object);
  const int error = errno;
  for (auto* object : objects) destroy(object);
  return {static_cast<int>(objects.size()), error};
}

}  // namespace

TEST_CASE("each profile has its limits, which all contexts of a device share") {
  const auto [profile, reported, pairs, domains] =
      GENERATE(table<std::string, int, int, int>({{"26.2", 11, 10, 11},
                                                  {"26", 11, 10, 11},
                                                  {"27", 3, 3, 5},
                                                  {"27-two", 3, 2, 5},
                                                  {"27-one", 3, 1, 5},
                                                  {"tn3205", 11, 10, 11}}));
  const Entered cluster(two_hosts(parse_profile(profile)));
  End end("rdma_en2");
  end.destroy_pair();
  const End other("rdma_en2");
  ibv_device_attr device = {};
  REQUIRE(ibv_query_device(end.context, &device) == 0);
  CHECK(device.max_qp == reported);
  CHECK(exhaust([&] { return end.create_pair(); }, ibv_destroy_qp) == std::pair(pairs - 1, 16));
  CHECK(exhaust([&] { return ibv_alloc_pd(end.context); }, ibv_dealloc_pd).first == domains - 2);
  CHECK(exhaust([&] { return ibv_create_cq(end.context, 1, nullptr, nullptr, 0); }, ibv_destroy_cq)
            .first == domains - 2);
  CHECK(exhaust([&] { return ibv_reg_mr(end.domain, end.outgoing(), frame, 0); }, ibv_dereg_mr) ==
        std::pair(98, 12));
  CHECK(cluster.broken().empty());
}

TEST_CASE("the device looks like Apple's") {
  const Connected link;
  CHECK(link.a.port().link_layer == 100);
  CHECK(link.a.port().active_mtu == IBV_MTU_4096);
  CHECK(link.a.region->rkey == 0);
  for (const ibv_qp_type type : {IBV_QPT_RC, IBV_QPT_UD}) {
    CHECK(link.a.create_pair(type) == nullptr);
    CHECK(errno == 102);
  }
  CHECK(ibv_destroy_cq(link.a.queue) == 16);
  CHECK(ibv_dealloc_pd(link.a.domain) == 16);
  CHECK(link.a.move_to(IBV_QPS_INIT) == 22);
}

TEST_CASE("depths are granted exactly, or rounded up to 1023") {
  Spec spec = two_hosts();
  spec.round_depths = GENERATE(true, false);
  const Connected link(spec);
  ibv_qp_attr attributes = {};
  ibv_qp_init_attr created = {};
  REQUIRE(ibv_query_qp(link.a.pair, &attributes, IBV_QP_CAP, &created) == 0);
  CHECK(attributes.cap.max_send_wr == (*spec.round_depths ? 1023 : 64));
  link.a.send(half);
  ibv_sge buffer = link.a.buffer(1);
  CHECK(link.a.post(send_of(buffer)) == (*spec.round_depths ? 0 : -12));
}

TEST_CASE("a buffer outside its region, or in one registered after INIT, gives -14") {
  const bool strict = GENERATE(true, false);
  const Connected link(two_hosts(strict ? Profile::macos26 : Profile::tn3205));
  ibv_sge buffer = link.a.buffer(2, 2 * half - 1);
  CHECK(link.a.post(send_of(buffer)) == -14);
  ibv_mr* late = ibv_reg_mr(link.a.domain, link.a.outgoing(), frame, 0);
  buffer = link.a.buffer(frame);
  buffer.lkey = late->lkey;
  CHECK(link.a.post(send_of(buffer)) == (strict ? -14 : 0));
  CHECK(link.a.post(receive_of(buffer)) == -14);  // it is not writable either
  ibv_dereg_mr(late);
  CHECK(link.a.post(send_of(buffer)) == -14);
}

TEST_CASE("queue pairs can be made and destroyed without end") {
  const Entered cluster(two_hosts(Profile::macos27_one));
  int carried = 0;
  for (int cycle = 0; cycle < 50; ++cycle) {
    const Link link(cluster, 0);
    link.connect();
    if (carries(link.a, link.b, 1 + 1000 * cycle)) ++carried;
  }
  CHECK(carried == 50);
  CHECK(cluster.counters().queue_pairs_created == 100);
  CHECK(cluster.live_objects().total() == 0);
}

}  // namespace boltccl::sim::test
