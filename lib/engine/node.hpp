#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <string_view>
#include <thread>
#include <vector>

#include "control/plane.hpp"
#include "engine/baton.hpp"
#include "engine/communicator.hpp"
#include "engine/patience.hpp"

namespace boltccl::engine {

// A process's part in its jobs: the links and the control plane, which all its communicators share.
// One lock guards them. Whichever thread holds it moves every pending call on: a blocked caller if
// there is one, and otherwise the progress thread. Any thread may use these functions.
class Node {
 public:
  explicit Node(std::unique_ptr<Link> loopback);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  // Closes what is still open, in good order if the peers answer within `wait`. With a `cause`,
  // the communicators fail by it.
  void shut_down(Seconds wait, const std::optional<Error>& cause = {});
  // Whether it can do so now. It cannot when a signal handler or a user operation calls exit().
  [[nodiscard]] bool is_reachable(Seconds wait);
  [[nodiscard]] bool has_shut_down() const { return stopping_; }

  // In a forked child, where the node belongs to the parent.
  void disown() { disowned_ = true; }
  [[nodiscard]] bool is_disowned() const { return disowned_; }

  // Runs `action` with the lock held.
  auto locked(auto action) {
    const std::lock_guard lock(baton_);
    return action();
  }

  // For start-up.
  [[nodiscard]] control::NodeId id() const { return id_; }
  [[nodiscard]] control::Plane& control() { return control_; }
  [[nodiscard]] const std::shared_ptr<Connection>& loopback() const { return loopback_; }
  std::shared_ptr<Connection> find_connection(control::NodeId peer, std::string_view transport);
  // A new one replaces any other to that peer by that transport.
  void adopt(const std::shared_ptr<Connection>& connection, Seconds timeout);
  // The peers to which a link by `transport` has broken.
  std::vector<control::NodeId> peers_lost_on(std::string_view transport);
  void expect(bool crowded, Seconds timeout);

  CommunicatorId reserve_id() { return ++last_id_; }
  Communicator& open(Group group);
  // Returns a disagreement between the ranks that only shows now.
  std::optional<Error> close(Communicator& communicator);
  void abort(Communicator& communicator, const Error& cause);

  // A blocking call. It fails the communicator if it has waited for `limit`, unless that is zero.
  void run(Communicator& communicator, Request& request, Seconds limit, auto&... parts) {
    const std::lock_guard lock(baton_);
    submit(communicator, request, parts...);
    if (!await(communicator, request, limit)) time_out(communicator, limit);
  }

  // A call that runs in the background. A gated one is worth waking the progress thread for at
  // once, and so is a long one, unless this program has a habit of waiting straight away.
  void start(Communicator& communicator, Request& request, bool is_long, auto&... parts) {
    const std::lock_guard lock(baton_);
    submit(communicator, request, parts...);
    const bool at_once = request.gate != nullptr || (is_long && !waits_promptly_);
    if (!at_once) pass();
    if (!request.done()) summon(at_once);
    if (is_long) long_call_started_ = Clock::now();
  }
  void wait(Communicator& communicator, Request& request, Seconds limit, bool limit_is_fatal) {
    const std::lock_guard lock(baton_);
    if (const auto started = std::exchange(long_call_started_, std::nullopt))
      waits_promptly_ = Clock::now() - *started < prompt_wait;
    if (!await(communicator, request, limit) && limit_is_fatal) time_out(communicator, limit);
  }
  // Has the request's callback called when it is done. False if it is done already.
  bool call_back(Request& request);
  // Moves all calls on a little, unless another thread is at it.
  void help();

 private:
  static constexpr std::chrono::microseconds prompt_wait{20};

  void submit(Communicator& communicator, Request& request, auto&... parts) {
    request.begin(sizeof...(parts));
    ((parts.request = &request, communicator.submit(parts)), ...);
    if (std::ranges::find(busy_, &communicator) == busy_.end()) busy_.push_back(&communicator);
  }

  // Progress and waiting (progress.cpp). All but serve are called with the lock held.
  bool pass();
  [[gnu::noinline]] void run_callbacks();
  // All of a small call is inlined into this, but for the rare turns that are marked noinline.
  [[gnu::flatten]] bool await(Communicator& communicator, Request& request, Seconds limit);
  static void time_out(Communicator& communicator, Seconds limit);
  void attend_until(const std::function<bool()>& done, Clock::time_point deadline);
  [[gnu::noinline]] bool idle(Patience& patience, Communicator* waiter = nullptr);
  [[gnu::noinline]] void nap(Request& request, Clock::duration length);
  bool watch_links(std::vector<pollfd>& watched);
  [[nodiscard]] int pending_calls() const;
  void summon(bool at_once);
  void serve();
  Clock::duration serve_once(Patience& patience, bool alert, std::vector<pollfd>& watched);

  // Long waits (long_waits.cpp).
  struct LongWait {
    Clock::time_point since;
    Clock::time_point looked;  // for an impasse
  };
  [[gnu::noinline]] void attend_to_wait(Communicator& communicator, LongWait& wait, bool has_limit);
  void look_for_impasse();
  void end_impasse();

  // Looks after all that a call's own steps do not: it empties every link, so that no peer waits
  // for room, keeps links alive, and turns broken links and stalled calls into errors.
  [[gnu::noinline]] void attend();
  void announce_loss(const Connection& connection);
  void give_up(Connection& connection);
  void hear_departure(control::NodeId node, const control::Departure& departure);
  void hear_notice(control::NodeId sender, const control::Bytes& bytes);

  // What a sleeping caller needs. They are kept, so that sleeping allocates nothing.
  struct Bed {
    platform::Bell bell;
    std::vector<pollfd> watched;
  };

  Baton baton_;
  std::vector<Communicator*> busy_;
  const Patience::Manner* manner_ = &Patience::alone;
  int blocked_callers_ = 0;
  int sleepers_ = 0;
  std::optional<Clock::time_point> long_call_started_;
  bool waits_promptly_ = false;
  std::uint64_t attendances_ = 0;
  Queue<Request> finished_;  // whose callbacks are due
  bool calling_back_ = false;
  std::atomic<bool> attention_due_ = false;

  control::NodeId id_;
  std::atomic<CommunicatorId> last_id_ = 0;
  Impasse impasse_{id_};
  Seconds timeout_{0};
  std::shared_ptr<Connection> loopback_;
  std::vector<std::shared_ptr<Connection>> connections_;
  std::list<Communicator> communicators_;
  std::set<std::pair<control::NodeId, std::string>> broken_links_;
  Clock::time_point tended_;
  bool disowned_ = false;
  std::list<Bed> free_beds_{1};

  std::atomic<bool> summoned_ = false;
  std::atomic<bool> alert_ = false;  // the progress thread will look again soon, unasked
  std::atomic<bool> stopping_ = false;
  bool served_ = false;  // the progress thread has moved a call on; only it uses this
  std::mutex shutting_down_;
  std::vector<pollfd> watched_;  // by the thread; here so that a forked child does not leak it
  platform::Bell bell_;
  control::Plane control_;
  std::thread thread_;
};

}  // namespace boltccl::engine
