// How a Node's threads move calls on, and how they wait when they cannot.
#include "engine/node.hpp"

namespace boltccl::engine {
namespace {

constexpr std::chrono::milliseconds idle_nap{20};
// After a background call has started, the progress thread looks in this often for a while. That
// spares each further call the system call that would wake it. Each look may take a caller's core,
// so they grow rarer while the callers finish their calls themselves.
constexpr std::chrono::microseconds alert_nap{200};
constexpr std::chrono::microseconds longest_alert_nap{1000};
constexpr std::chrono::milliseconds alert_time{5};

}  // namespace

bool Node::pass() {
  bool moved = false;
  std::size_t kept = 0;
  for (Communicator* communicator : busy_) {
    moved |= communicator->advance();
    if (communicator->busy()) busy_[kept++] = communicator;
  }
  busy_.resize(kept);
  if (attention_due_.load(std::memory_order_relaxed)) [[unlikely]]
    attend();
  if (!finished_.empty()) [[unlikely]]
    run_callbacks();
  return moved;
}

// One thread at a time, so that they run in the order in which their calls ended.
void Node::run_callbacks() {
  if (std::exchange(calling_back_, true)) return;
  while (!finished_.empty()) {
    const Request& request = finished_.pop();
    baton_.unlock();
    request.callback(request.owner);
    baton_.lock();
  }
  calling_back_ = false;
}

bool Node::call_back(Request& request) {
  const std::lock_guard lock(baton_);
  if (!request.done()) request.finished = &finished_;
  return !request.done();
}

// False if the limit came first.
bool Node::await(Communicator& communicator, Request& request, Seconds limit) {
  Patience patience(*manner_);
  const auto deadline = limit > Seconds::zero() ? deadline_after(limit) : Clock::time_point::max();
  std::uint64_t moves = communicator.moves();
  std::uint64_t attendances = attendances_;
  LongWait long_wait;
  request.awaited = true;
  ++blocked_callers_;
  while (!request.done()) {
    const bool moved = pass();
    if (request.done() || patience.last_look() >= deadline) break;
    // Only its own communicator keeps a caller awake.
    if (std::exchange(moves, communicator.moves()) != communicator.moves()) {
      patience.reset();
      if (limit > Seconds::zero()) patience.look();
    } else if (moved) {
      patience.look();
    } else if (!idle(patience, &communicator)) {
      nap(request, std::min(patience.nap(), time_until(deadline)));
    }
    if (baton_.wanted()) [[unlikely]]
      baton_.pass();
    // Even a call that never waits sees an attendance every few milliseconds.
    if (std::exchange(attendances, attendances_) != attendances_ && !request.done()) [[unlikely]]
      attend_to_wait(communicator, long_wait, limit > Seconds::zero());
  }
  if (long_wait.looked != long_wait.since) [[unlikely]]
    impasse_.withdraw();
  request.awaited = false;
  --blocked_callers_;
  if (!busy_.empty()) [[unlikely]]
    summon(false);
  return request.done();
}

// Spends one fruitless moment, or returns false if it is time for a nap.
bool Node::idle(Patience& patience, Communicator* waiter) {
  Patience::Advice advice = patience.advise();
  const bool crowded = manner_ == &Patience::crowded;
  if (advice == Patience::Advice::spin && crowded && waiter && waiter->awaits_this_core())
    advice = Patience::Advice::yield;
  if (const auto wait = patience.take_uncounted(); waiter && wait.count() > 0)
    waiter->charge_wait(wait);
  if (advice == Patience::Advice::spin) {
    platform::relax();
  } else if (advice == Patience::Advice::yield) {
    baton_.unlock();
    std::this_thread::yield();
    baton_.lock();
    if (crowded) {
      const auto core = static_cast<std::uint8_t>(platform::current_core());
      for (const auto& connection : connections_) connection->note_core(core);
    }
  } else {
    attend();
  }
  return advice != Patience::Advice::nap;
}

void Node::nap(Request& request, Clock::duration length) {
  std::list<Bed> bed;
  if (free_beds_.empty()) {
    try {
      free_beds_.emplace_back();
    } catch (const Error&) {
      return;  // out of descriptors, so stay awake
    }
  }
  bed.splice(bed.begin(), free_beds_, free_beds_.begin());
  auto& [bell, watched] = bed.front();
  watched.assign(1, bell.watch());
  // While another caller is awake, it serves the links, and rings when this request is done.
  const bool may_sleep = blocked_callers_ - sleepers_ > 1 || watch_links(watched);
  if (may_sleep && !request.done()) {
    request.sleeper = &bell;
    ++sleepers_;
    baton_.unlock();
    platform::wait_for_any(watched, length);
    baton_.lock();
    --sleepers_;
    request.sleeper = nullptr;
    if (request.done()) bell.silence();
  }
  free_beds_.splice(free_beds_.begin(), bed);
}

// Asks the links to wake a sleeper. False if something moved before they could.
bool Node::watch_links(std::vector<pollfd>& watched) {
  for (const auto& connection : connections_) watched.push_back({connection->arm(), POLLIN, 0});
  return !pass();
}

void Node::attend_until(const std::function<bool()>& done, Clock::time_point deadline) {
  const Clock::time_point start = Clock::now();
  for (Clock::time_point now = start; !done() && now < deadline; now = Clock::now()) {
    pass();
    attend();
    if (done()) break;
    baton_.unlock();
    std::this_thread::sleep_for(std::min<Clock::duration>((now - start) / 8, idle_nap));
    std::this_thread::yield();
    baton_.lock();
  }
}

void Node::help() {
  if (!baton_.try_lock()) return std::this_thread::yield();
  const bool moved = pass();
  const bool crowded = manner_ == &Patience::crowded;
  baton_.unlock();
  if (!moved && crowded) std::this_thread::yield();
}

int Node::pending_calls() const {
  int calls = 0;
  for (const Communicator* communicator : busy_) calls += communicator->pending_calls();
  return calls;
}

void Node::summon(bool at_once) {
  summoned_.store(true);
  if (at_once || !alert_.load()) bell_.ring();
}

void Node::serve() {
  Patience patience(Patience::background);
  watched_.reserve(BOLTCCL_MAX_RANKS);
  Clock::time_point alert_until;
  Clock::duration look_after = alert_nap;
  while (!stopping_.load()) {
    const Clock::time_point now = Clock::now();
    if (now >= alert_until) alert_.store(false);
    if (summoned_.exchange(false)) {
      patience.reset();
      alert_until = now + alert_time;
      alert_.store(true);
    }
    const bool alert = now < alert_until;
    watched_.assign(1, bell_.watch());
    const Clock::duration length = serve_once(patience, alert, watched_);
    look_after = alert && !std::exchange(served_, false)
                     ? std::min<Clock::duration>(2 * look_after, longest_alert_nap)
                     : alert_nap;
    platform::wait_for_any(watched_, alert ? std::min(length, look_after) : length);
    if (watched_[0].revents != 0) bell_.silence();
  }
}

// Does what no caller is doing, and returns how long to sleep. It never makes a caller wait for
// more than a pass.
Clock::duration Node::serve_once(Patience& patience, bool alert, std::vector<pollfd>& watched) {
  const std::unique_lock lock(baton_, std::try_to_lock);
  if (!lock) {
    attention_due_.store(true, std::memory_order_relaxed);
    return idle_nap;
  }
  attend();
  run_callbacks();
  // A caller that is awake serves every call; one that naps serves only its own well.
  while (blocked_callers_ == sleepers_ && pending_calls() > sleepers_ && !stopping_.load()) {
    // Nothing can wake this thread when a gate opens, so it then waits as a caller would.
    const bool gated = std::ranges::any_of(busy_, &Communicator::is_gated);
    patience.adopt(gated ? *manner_ : Patience::background);
    if (baton_.wanted()) {
      if (!gated) return alert_nap;
      baton_.pass();
      continue;
    }
    if (pass()) {
      served_ = true;
      waits_promptly_ = false;
      patience.reset();
    } else if (!idle(patience) && (alert || watch_links(watched))) {
      return patience.nap();
    }
    watched.resize(1);
  }
  const bool closing = std::ranges::any_of(connections_, [](const auto& connection) {
    return connection->state() == Connection::State::leaving;
  });
  return closing ? alert_nap : idle_nap;
}

}  // namespace boltccl::engine
