// The public API on simulated Macs, with ranks as threads.
#include <boltccl/probe.h>

#include <cstdlib>

#include "simulated_pair.hpp"

using namespace boltccl;
using namespace boltccl::contract;

namespace {

void must(boltccl_result_t result) {
  if (result != BOLTCCL_SUCCESS) throw Error(result, boltccl_last_error());
}

// Returns what work(rank, comm) gave on each rank, or the error that ended it.
template <class Work>
std::vector<std::string> run_job(int ranks, const char* transport, Work work) {
  ::setenv("BOLTCCL_KEY", "the key of the transport tests", 1);
  boltccl_unique_id_t id;
  must(boltccl_get_unique_id(&id, BOLTCCL_THIS_HOST));
  const auto rank_main = [&](int rank) -> std::string {
    boltccl_config_t config = BOLTCCL_CONFIG_INIT;
    config.transport = transport;
    boltccl_comm_t comm = nullptr;
    if (boltccl_comm_init_rank(&comm, ranks, &id, rank, &config)) return boltccl_last_error();
    const std::unique_ptr<boltccl_comm, decltype(&boltccl_comm_destroy)> owner(
        comm, boltccl_comm_destroy);
    return work(rank, comm);
  };
  std::vector<std::future<std::string>> running(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    running[rank] = std::async(std::launch::async, rank_main, rank);
  }
  std::vector<std::string> results(ranks);
  std::ranges::transform(running, results.begin(), &std::future<std::string>::get);
  return results;
}

std::string sum_and_name_transport(int rank, boltccl_comm_t comm) {
  for (const std::size_t count : {2, 3584, 700000}) {
    std::vector<float> values(count);
    for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<float>(i % 1000 + rank);
    must(boltccl_all_reduce(values.data(), values.data(), count, BOLTCCL_FLOAT32, BOLTCCL_SUM, comm,
                            nullptr));
    for (std::size_t i = 0; i < count; ++i) {
      if (values[i] != static_cast<float>(i % 1000 * 4 + 6)) return "a wrong sum";
    }
  }
  const char* name = nullptr;
  must(boltccl_comm_transport(comm, (rank + 1) % 4, &name));
  return name;
}

}  // namespace

TEST_CASE("four simulated Macs fail to start together, then all-reduce, and leave no object") {
  sim::Cluster cluster(with_fresh_names(sim::mesh(4)));
  cluster.enter();
  cluster.inject({.kind = sim::FaultKind::no_ipv4, .cable = 3, .host = 2});
  for (const std::string& error : run_job(4, "auto", sum_and_name_transport)) {
    check_mentions(error, {cluster.spec().cables[3].devices[1], "(rank 2), the port has no IPv4"});
  }
  CHECK(cluster.live_objects().total() == 0);

  cluster.repair();
  CHECK(run_job(4, "auto", sum_and_name_transport) == std::vector<std::string>(4, "thunderbolt"));
  CHECK(cluster.live_objects().total() == 0);
  CHECK(cluster.violations().empty());
}

TEST_CASE("the public probe reports on each cable, and a bad one harms nothing else") {
  sim::Cluster cluster(with_fresh_names(two_macs(2, {{sim::FaultKind::port_down, 0}})));
  cluster.enter();
  const auto results = run_job(2, "tcp", [&](int rank, boltccl_comm_t comm) {
    boltccl_probe_t probe = BOLTCCL_PROBE_INIT;
    probe.round_trips = 10;
    probe.stream_bytes = 100000;
    std::string story;
    const auto tell = [&](int peer, int cable) {
      const std::string& device = cluster.spec().cables[cable].devices[rank];
      const boltccl_result_t result = boltccl_probe(comm, peer, device.c_str(), &probe);
      story += result == BOLTCCL_SUCCESS ? "sound" : boltccl_last_error();
      story += " " + std::to_string(probe.bulk_slot_bytes) + "\n";
    };
    tell(rank, 0);
    tell(1 - rank, 0);
    tell(1 - rank, 1);
    // Streams that would go on for days are cut short, and then cancelled by one end.
    probe.stream_bytes = std::uint64_t{1} << 50;
    probe.longest_step = 0.02;
    story += "cut: ";
    tell(1 - rank, 1);
    probe.longest_step = 0;
    if (rank == 1)
      probe.watch = [](void*, std::uint64_t progress) { return progress > 200 ? 1 : 0; };
    tell(1 - rank, 1);
    probe.round_trips += rank;
    tell(1 - rank, 1);
    must(boltccl_barrier(comm, nullptr));
    return story;
  });
  for (const std::string& story : results) {
    check_mentions(story, {"which is this rank", "the port is down", "\nsound 65536", "cut: sound",
                           "was cancelled 65536", "probes with"});
  }
  CHECK(cluster.live_objects().total() == 0);
}
