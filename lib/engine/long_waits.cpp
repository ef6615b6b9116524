// What a Node does about a call that has been blocked for long: it lets the program interrupt it,
// and finds out whether it can ever end.
#include "engine/node.hpp"
#include "platform/fail.hpp"
#include "platform/interrupt.hpp"

namespace boltccl::engine {
namespace {

constexpr std::chrono::milliseconds impasse_interval{200};
// Standings flood the control plane, at a cost that grows as the cube of the ranks.
constexpr std::size_t most_wakers = 32;

}  // namespace

void Node::attend_to_wait(Communicator& communicator, LongWait& wait, bool has_limit) {
  const Clock::time_point now = Clock::now();
  if (wait.since == Clock::time_point()) wait = {now, now};
  if (now - wait.since < platform::interrupt_interval) return;
  if (!has_limit && now - wait.looked >= impasse_interval) {
    wait.looked = now;
    look_for_impasse();
  }
  // The check may take long, and the progress thread must step in then.
  --blocked_callers_;
  baton_.unlock();
  const bool interrupted = platform::interrupted();
  baton_.lock();
  ++blocked_callers_;
  if (!interrupted) return;
  communicator.fail(
      make_error(BOLTCCL_ABORTED, "rank {} was interrupted", communicator.group().rank));
}

void Node::look_for_impasse() {
  // Another thread or a callback could still make the missing call, or a GPU open a gate.
  if (!platform::program_has_one_thread() || calling_back_ || !finished_.empty() ||
      std::ranges::any_of(busy_, &Communicator::is_gated)) {
    return impasse_.withdraw();
  }
  Standing own;
  for (const Communicator* communicator : busy_) {
    if (!communicator->busy()) continue;
    own.moves += communicator->moves();
    own.calls += (own.calls.empty() ? "" : ", and ") + communicator->describe_wait();
    const Group& group = communicator->group();
    for (int rank = 0; rank < group.size(); ++rank) {
      const control::NodeId node = group.members[rank].node;
      if (!communicator->has_closed(rank) && std::ranges::count(own.wakers, node) == 0)
        own.wakers.push_back(node);
    }
  }
  if (own.wakers.empty() || own.wakers.size() > most_wakers) return impasse_.withdraw();
  for (const auto& connection : connections_) {
    own.traffic.push_back(
        {connection->peer(), connection->sent_for_calls(), connection->received_for_calls()});
  }
  const Standing* news = impasse_.look(std::move(own));
  if (news == nullptr) return;
  Notice notice;
  notice.purpose = Notice::Purpose::standing;
  notice.standing = *news;
  control_.announce(control::encode(notice));
  end_impasse();
}

void Node::end_impasse() {
  const std::optional<std::string> calls = impasse_.find();
  if (!calls) return;
  impasse_.withdraw();
  const Error error = make_error(
      BOLTCCL_MISMATCH, "ranks disagree, and would wait for each other for ever: {}", *calls);
  for (Communicator* communicator : busy_) {
    if (communicator->busy()) communicator->fail(error);
  }
}

}  // namespace boltccl::engine
