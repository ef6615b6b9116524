#include "command/ring_test/team.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <future>
#include <list>
#include <memory>
#include <numeric>
#include <thread>

#include "command/ring_test/plain_probe.hpp"

namespace boltccl::command::ring_test {
namespace {

using Outcome = Reading::Outcome;

std::atomic<bool> signalled = false;

void on_stop_signals(void (*handler)(int)) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP})
    static_cast<void>(std::signal(number, handler));
}

Reading take_reading(const Communicator& comm, int peer, const std::string& device,
                     const boltccl_probe_t& probe) {
  Reading reading = {Outcome::passed, probe};
  const auto note_failure = [&](std::string_view error) {
    reading.outcome = Outcome::failed;
    error.copy(reading.error.data(), reading.error.size() - 1);
  };
  if (!device.empty()) {
    const auto result = boltccl_probe(comm.handle(), peer, device.c_str(), &reading.probe);
    if (result != BOLTCCL_SUCCESS) note_failure(boltccl_last_error());
    if (result == BOLTCCL_ABORTED) reading.outcome = Outcome::cancelled;
    return reading;
  }
  try {
    plain_probe(comm, peer, reading.probe);
    if (reading.probe.symptom != BOLTCCL_SYMPTOM_NONE) note_failure("test data arrived altered");
  } catch (const Error& error) {
    note_failure(error.what());
  }
  return reading;
}

// One end of a probe, on a thread that can be left behind, since a call into a driver may never
// return.
class Errand {
 public:
  Errand(const Communicator& comm, int peer, std::string device, boltccl_probe_t probe) {
    probe.context = pulse_.get();
    probe.watch = [](void* context, std::uint64_t progress) {
      auto& pulse = *static_cast<Pulse*>(context);
      pulse.progress = progress;
      return signalled || pulse.is_given_up ? 1 : 0;
    };
    std::packaged_task<Reading()> task(
        [&comm, peer, device = std::move(device), probe, kept = pulse_] {
          return take_reading(comm, peer, device, probe);
        });
    reading_ = task.get_future();
    std::thread(std::move(task)).detach();
  }

  void await_next_look() const { reading_.wait_for(between_looks); }

  // Empty while it is under way. It has hung when it makes no progress for `patience`. That is
  // counted in looks, so time in which this process did not run at all is not held against it.
  std::optional<Reading> look(Seconds patience) {
    if (reading_.wait_for(Seconds::zero()) == std::future_status::ready) return reading_.get();
    const std::uint64_t progress = pulse_->progress;
    still_ = std::exchange(progress_, progress) == progress ? still_ + between_looks : Seconds{};
    if (still_ < patience) return std::nullopt;
    pulse_->is_given_up = true;
    return Reading{Outcome::hung};
  }

 private:
  static constexpr Seconds between_looks{0.05};

  struct Pulse {
    std::atomic<std::uint64_t> progress = 0;
    std::atomic<bool> is_given_up = false;
  };

  std::shared_ptr<Pulse> pulse_ = std::make_shared<Pulse>();
  std::future<Reading> reading_;
  std::uint64_t progress_ = 0;
  Seconds still_{};
};

}  // namespace

Team::Team(Communicator comm, Survey& survey)
    : survey_(survey), rank_(comm.rank()), members_(comm.size()) {
  comms_.push_back(std::move(comm));
  std::iota(members_.begin(), members_.end(), 0);
  on_stop_signals([](int) { signalled = true; });
}

Team::~Team() { on_stop_signals(SIG_DFL); }

bool Team::holds(const Ends& ends) const {
  return std::ranges::all_of(
      ends, [&](const End& end) { return std::ranges::count(members_, end.rank) > 0; });
}

std::vector<Readings> Team::probe(const std::vector<Ends>& links, const boltccl_probe_t& effort) {
  std::vector<Readings> readings(links.size());
  std::list<std::pair<Reading*, Errand>> running;
  for (std::size_t index = 0; index < links.size(); ++index) {
    boltccl_probe_t probe = effort;
    probe.tag = ++probes_;
    for (const int side : {0, 1}) {
      if (links[index][side].rank != rank_ || !holds(links[index])) continue;
      const auto peer = std::ranges::find(members_, links[index][1 - side].rank) - members_.begin();
      running.emplace_back(&readings[index][side], Errand(comms_.back(), static_cast<int>(peer),
                                                          links[index][side].device, probe));
    }
  }
  // Longer than any wait of the probe's own, so that a silent cable is named as that.
  const Seconds patience(5 + 4 * effort.timeout);
  while (!running.empty()) {
    running.front().second.await_next_look();
    running.remove_if([&](auto& each) {
      const std::optional<Reading> reading = each.second.look(patience);
      if (!reading) return false;
      *each.first = *reading;
      has_hung_probes_ = has_hung_probes_ || reading->outcome == Outcome::hung;
      return true;
    });
  }

  for (;;) {
    try {
      share(links, readings);
      return readings;
    } catch (const Error& error) {
      if (error.code() != BOLTCCL_PEER_LOST) throw;
      shrink();
    }
  }
}

void Team::share(const std::vector<Ends>& links, std::vector<Readings>& readings) {
  const Communicator& comm = comms_.back();
  std::vector<double> state = {signalled ? 1.0 : 0.0, Seconds(Clock::now() - start_).count()};
  comm.all_reduce(state, Op::max);
  std::vector<Readings> all(links.size() * members_.size());
  comm.all_gather(std::as_bytes(std::span(readings)), std::as_writable_bytes(std::span(all)));
  for (std::size_t index = 0; index < all.size(); ++index) {
    const std::size_t link = index % links.size();
    for (const int side : {0, 1}) {
      if (links[link][side].rank == members_[index / links.size()])
        readings[link][side] = all[index][side];
    }
  }
  const auto hangs = [](const Readings& pair) { return count_of(pair, Outcome::hung) > 0; };
  told_to_stop_ = state[0] > 0 || std::ranges::any_of(readings, was_cancelled);
  anyone_hangs_ = anyone_hangs_ || std::ranges::any_of(readings, hangs);
  elapsed_ = Seconds(state[1]);
}

void Team::shrink() {
  std::vector<int> survivors;
  comms_.push_back(comms_.back().shrink(&survivors));
  for (int& rank : survivors) rank = members_[rank];
  std::ranges::set_difference(members_, survivors, std::back_inserter(survey_.lost_ranks));
  members_ = survivors;
}

}  // namespace boltccl::command::ring_test
