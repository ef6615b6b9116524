#include "command/ring_test/team.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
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

// On a thread that can be left behind, since a call into a driver may never return.
std::future<Reading> Team::start(const Ends& ends, int side, boltccl_probe_t probe) const {
  const auto peer = std::ranges::find(members_, ends[1 - side].rank) - members_.begin();
  std::packaged_task<Reading()> task(
      [&comm = comms_.back(), peer, device = ends[side].device, probe] {
        return take_reading(comm, static_cast<int>(peer), device, probe);
      });
  std::future<Reading> reading = task.get_future();
  std::thread(std::move(task)).detach();
  return reading;
}

std::vector<Readings> Team::probe(const std::vector<Ends>& links, const Effort& effort) {
  std::vector<Readings> readings(links.size());
  std::vector<std::pair<Reading*, std::future<Reading>>> running;
  for (std::size_t index = 0; index < links.size(); ++index) {
    boltccl_probe_t probe = effort.probe;
    probe.tag = ++probes_;
    for (const int side : {0, 1}) {
      if (links[index][side].rank != rank_ || !holds(links[index])) continue;
      running.emplace_back(&readings[index][side], start(links[index], side, probe));
    }
  }
  const Clock::time_point deadline = deadline_after(effort.limit);
  for (auto& [reading, future] : running) {
    if (future.wait_until(deadline) == std::future_status::ready) {
      *reading = future.get();
    } else {
      reading->outcome = Outcome::hung;
      has_hung_probes_ = true;
    }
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
  told_to_stop_ = state[0] > 0;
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
