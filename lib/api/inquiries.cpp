// Questions about a communicator.
#include "api/handles.hpp"

namespace boltccl::api {
namespace {

// A rank that takes longer is stopped or cut off, which is itself the answer.
constexpr Seconds answer_patience{1};

thread_local std::string last_report;

std::string gather_reports(const boltccl_comm& comm) {
  const engine::Group& group = comm.engine().group();
  control::Plane& plane = comm.node().control();
  const auto topic = control::random_value<std::uint64_t>();
  const Clock::time_point deadline = deadline_after(answer_patience);
  const std::string own = comm.node().locked([&] {
    comm.engine().inquire(topic);
    return comm.engine().report();
  });
  std::string text;
  for (int rank = 0; rank < group.size(); ++rank) {
    const engine::Group::Member& member = group.members[rank];
    std::string silence = "does not answer";
    std::optional<control::Bytes> answer;
    if (comm.node().locked([&] { return comm.engine().has_closed(rank); })) {
      silence = "has closed the communicator";
    } else if (rank != group.rank) {
      try {
        answer = plane.collect(member.node, topic, deadline);
      } catch (const Error&) {
        silence = "is lost";
      }
    }
    if (rank == group.rank) {
      text += own;
    } else {
      text += answer ? control::decode<std::string>(*answer)
                     : fmt::format("rank {} on {} {}\n", rank, member.host, silence);
    }
  }
  plane.discard(topic);
  return text;
}

}  // namespace
}  // namespace boltccl::api

using namespace boltccl;
using api::given;
using api::guard;

boltccl_result_t boltccl_comm_rank(boltccl_comm_t comm, int* rank) {
  return guard(__func__, [&] { given(rank, "rank") = given(comm, "comm").rank; });
}

boltccl_result_t boltccl_comm_size(boltccl_comm_t comm, int* size) {
  return guard(__func__, [&] { given(size, "size") = given(comm, "comm").size; });
}

boltccl_result_t boltccl_comm_transport(boltccl_comm_t comm, int peer, const char** name) {
  return guard(__func__, [&] {
    api::check_rank(peer, given(comm, "comm").size, "peer");
    given(name, "name") = comm->engine().group().members[peer].connection->transport_name().c_str();
  });
}

boltccl_result_t boltccl_comm_describe(boltccl_comm_t comm, const char** text) {
  return guard(__func__, [&] {
    const std::lock_guard lock(given(comm, "comm").mutex);
    if (comm->description.empty()) {
      const engine::Group& group = comm->engine().group();
      comm->description =
          group.describe() +
          collectives::Planner(group.topology(), group.algorithms).describe(comm->rank_order);
    }
    given(text, "text") = comm->description.c_str();
  });
}

boltccl_result_t boltccl_comm_counters(boltccl_comm_t comm, int peer,
                                       boltccl_link_counters_t* counters) {
  return guard(__func__, [&] {
    api::check_rank(peer, given(comm, "comm").size, "peer");
    given(counters, "counters") = comm->node().locked(
        [&] { return comm->engine().group().members[peer].connection->counters(); });
  });
}

boltccl_result_t boltccl_comm_report(boltccl_comm_t comm, const char** text) {
  return guard(__func__, [&] {
    given(text, "text");
    api::last_report = api::gather_reports(given(comm, "comm"));
    *text = api::last_report.c_str();
  });
}
