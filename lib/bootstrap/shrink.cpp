// The survivors meet by mail in the control plane, and then start up as any job does. No rank
// leads, so it does not matter which was lost. If another is lost meanwhile, they all begin again.
#include "bootstrap/shrink.hpp"

#include "bootstrap/mail.hpp"
#include "bootstrap/process.hpp"
#include "platform/cancellation.hpp"

namespace boltccl::bootstrap {
namespace {

using control::Bytes;

// Both ends of a pair must come to the same topics.
std::uint64_t topic_for(const engine::Group& group, std::uint64_t attempt, std::uint64_t use) {
  const std::array<std::uint64_t, 4> name = {group.members[0].node, group.members[0].id, attempt,
                                             use};
  return control::decode<std::uint64_t>(control::sign({}, control::encode(name)));
}

class Attempt {
 public:
  Attempt(const Membership& old, std::uint64_t number)
      : old_(old),
        group_(old.communicator->group()),
        plane_(old.node->control()),
        rounds_(topic_for(group_, number, 0)),
        pairs_(topic_for(group_, number, 1)),
        aborts_(topic_for(group_, number, 2)) {
    for (int rank = 0; rank < group_.size(); ++rank) ranks_.push_back(rank);
  }
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  ~Attempt() {
    for (const std::uint64_t topic : {rounds_, pairs_, aborts_}) plane_.discard(topic);
  }

  [[nodiscard]] const std::vector<int>& ranks() const { return ranks_; }

  // `check` throws if this rank is to stop.
  Membership run(const std::function<void()>& check) {
    const auto check_all = [&] {
      if (const auto abort = plane_.collect_any(aborts_)) Mail::open(*abort);
      check();
    };
    try {
      return platform::run_cancellably(check_all, [this] { return meet_and_join(); });
    } catch (const Error& error) {
      const Bytes failure = Mail::failing(error);
      for (const std::uint64_t topic : {rounds_, pairs_})
        plane_.post(others(), topic, failure, true);
      // This reaches also those who are waiting for somebody else.
      if (error.code() == BOLTCCL_ABORTED) plane_.post(others(), aborts_, failure, true);
      throw;
    }
  }

 private:
  Membership meet_and_join() {
    round({}, true);
    const Meeting meeting{
        .rank = static_cast<int>(std::ranges::find(ranks_, group_.rank) - ranks_.begin()),
        .size = static_cast<int>(ranks_.size()),
        .key = old_.key,
        .all_gather = [this](const Bytes& mine) { return round(mine, false); },
        .own_ip = old_.own_ip,
        .coordinator_ip = old_.coordinator_ip,
        // Some ranks may be through already, so one more loss is for the new communicator to find.
        .conclude = [this] { round({}, true); },
        .topic = pairs_,
        .of_survivors = true};
    reconcile(meeting.gather(ranks_));
    return join(meeting, old_.settings, old_.node);
  }

  // Throws unless all have counted alike. A rank that has answered, but that another takes for
  // dead, can never join that one, so it has to go; if each takes the other for dead, the higher
  // goes.
  void reconcile(const std::vector<std::vector<int>>& counts) const {
    const auto misses = [&](std::size_t a, std::size_t b) {
      return std::ranges::count(counts[a], ranks_[b]) == 0;
    };
    for (std::size_t a = 0; a < ranks_.size(); ++a) {
      for (std::size_t b = 0; b < ranks_.size(); ++b) {
        if (!misses(a, b) || (misses(b, a) && b < a)) continue;
        plane_.expel(group_.members[ranks_[b]].node, "was cut off from another rank");
      }
    }
    if (std::ranges::count(counts, ranks_) != std::ssize(counts)) {
      fail(BOLTCCL_PEER_LOST, "a rank was lost while the others were counting");
    }
  }

  [[nodiscard]] std::vector<control::NodeId> others() const {
    std::vector<control::NodeId> nodes;
    for (const int rank : ranks_) {
      if (rank != group_.rank) nodes.push_back(group_.members[rank].node);
    }
    return nodes;
  }

  std::vector<Bytes> round(const Bytes& mine, bool drops_the_lost) {
    plane_.post(others(), rounds_, Mail::carrying(mine), true);
    const Clock::time_point deadline = deadline_after(old_.settings->startup_timeout);
    std::vector<Bytes> parts;
    std::vector<int> present;
    for (const int rank : ranks_) {
      if (auto part = rank == group_.rank ? mine : hear_from(rank, deadline)) {
        parts.push_back(std::move(*part));
        // Relays still bring mail from a rank that this one has taken for dead.
        if (rank == group_.rank || plane_.is_present(group_.members[rank].node))
          present.push_back(rank);
      } else if (!drops_the_lost) {
        fail(BOLTCCL_PEER_LOST, "rank {} was lost too", rank);
      }
    }
    if (!std::exchange(counted_, true)) ranks_ = present;
    return parts;
  }

  // Empty if it has died, or has destroyed the communicator instead.
  std::optional<Bytes> hear_from(int rank, Clock::time_point deadline) {
    for (bool has_closed = false; Clock::now() < deadline;) {
      std::optional<Bytes> found;
      try {
        found = plane_.collect(group_.members[rank].node, rounds_,
                               deadline_after(Seconds(has_closed ? 0 : 0.02)));
      } catch (const Error&) {
        return std::nullopt;
      }
      if (found) return Mail::open(*found);
      if (has_closed) return std::nullopt;
      has_closed = old_.node->locked([&] { return old_.communicator->has_closed(rank); });
    }
    fail(BOLTCCL_TIMED_OUT,
         "rank {} is alive, but has neither shrunk nor destroyed the communicator within "
         "BOLTCCL_STARTUP_TIMEOUT",
         rank);
  }

  const Membership& old_;
  const engine::Group& group_;
  control::Plane& plane_;
  std::uint64_t rounds_;
  std::uint64_t pairs_;
  std::uint64_t aborts_;
  std::vector<int> ranks_;
  bool counted_ = false;
};

}  // namespace

Membership shrink(const Membership& old, std::vector<int>& survivors) {
  engine::Communicator& communicator = *old.communicator;
  const std::uint64_t earlier_aborts = old.node->locked([&] {
    communicator.retire();
    return communicator.aborts;
  });
  const int rank = communicator.group().rank;
  const StopRequests requests(old.settings->launcher,
                              fmt::format("rank {} was interrupted during the shrink", rank));
  const auto check = [&] {
    if (old.node->locked([&] { return communicator.aborts; }) != earlier_aborts)
      fail(BOLTCCL_ABORTED, "rank {} aborted the shrink", rank);
    requests.check();
  };
  // The launcher's request shuts the node down, after which all peers seem to be lost.
  const auto check_node = [&] {
    if (old.node->has_shut_down()) throw Error(BOLTCCL_ABORTED, launcher_stops);
  };
  for (int tries = 1;; ++tries) {
    check_node();
    Attempt attempt(old, communicator.count_shrink());
    try {
      Membership membership = attempt.run(check);
      survivors = attempt.ranks();
      return membership;
    } catch (const Error& error) {
      check_node();
      if (error.code() != BOLTCCL_PEER_LOST || tries == communicator.group().size()) throw;
    }
  }
}

}  // namespace boltccl::bootstrap
