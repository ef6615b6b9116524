// `chaos SEED FAULTS [SECONDS]` strikes random jobs with that many faults, at random moments. After
// each, all survivors must name its cause, shrink and work on. It times the death notices, and then
// measures what a rank uses while it waits for SECONDS. docs/failures.md has the figures.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <numeric>

#include "support/random_call.hpp"
#include "troupe.hpp"

namespace {

using namespace boltccl;
using namespace boltccl::testing;
using sim::FaultKind;

struct Tally {
  int faults = 0;
  std::map<std::string, int> by_kind;
  std::vector<double> notices;  // seconds from each kill to the last survivor's error
};

void use_audited(int /*puppet*/, Command& command, Variables& /*variables*/) {
  command = {CHAOS_PUPPET};
}

// Whether a puppet that loses memory on purpose is caught.
bool notices_leaks() {
  Troupe troupe({.size = 1, .adjust = use_audited});
  troupe.run("leak");
  troupe.process(0).close_input();
  return troupe.process(0).finish().status != 0;
}

// One job, struck until a single rank is left.
class Episode {
 public:
  Episode(std::uint64_t seed, Tally& tally)
      : dice_(seed),
        tally_(tally),
        fabric_(static_cast<Fabric>(roll(4))),
        troupe_(Troupe::joined(
            {fabric_, dice_.one_in(2) ? 5 : 2 + roll(3), short_timeout, {}, use_audited})),
        cables_(fabric_ >= Fabric::mesh ? troupe_.cluster().spec().cables.size() : 0) {
    std::iota(cables_.begin(), cables_.end(), 0);
  }

  void run(int faults) {
    while (troupe_.cast().size() > 1 && tally_.faults < faults) {
      const int choice = roll(10);
      if (choice < 6 && !cables_.empty()) {
        harm_cable();
      } else if (choice < 2 && fabric_ == Fabric::tcp && !has_reformed_) {
        break_socket();
      } else if (choice % 3 == 0) {
        stop_briefly();
      } else {
        remove_rank(dice_.one_in(3) ? Blow::stop : Blow::kill);
      }
    }
    troupe_.run(work(dice_.seed(), 4));
    troupe_.finish();
  }

  [[nodiscard]] std::string story() const {
    return fmt::format("on {}: {}", fabric_names.at(static_cast<std::size_t>(fabric_)), story_);
  }

 private:
  int roll(std::size_t limit) { return static_cast<int>(dice_.below(limit)); }
  int any_puppet() { return troupe_.cast()[roll(troupe_.cast().size())]; }

  void note(const std::string& kind, int subject) {
    ++tally_.faults;
    ++tally_.by_kind[kind];
    story_.push_back(fmt::format("{} {}", kind, subject));
  }

  void set_to_work(int calls) {
    troupe_.tell(troupe_.cast(), work(dice_.seed(), calls, dice_.one_in(12) ? 200'000 : 4096));
  }

  Clock::time_point strike(int victim, Blow blow, int calls) {
    troupe_.doom(victim, blow, roll(6), roll(dice_.one_in(2) ? 40 : 400));
    set_to_work(calls);
    return troupe_.await_blow(victim, blow);
  }

  void stop_briefly() {
    const int victim = any_puppet();
    note("brief stop", victim);
    strike(victim, Blow::stop, 8);
    pause(std::chrono::milliseconds(roll(100)));
    troupe_.process(victim).signal(SIGCONT);
    troupe_.hear_success(troupe_.cast());
  }

  void remove_rank(Blow blow) {
    const int victim = any_puppet();
    note(blow == Blow::kill ? "kill" : "stop", victim);
    const Clock::time_point struck = strike(victim, blow, until_failure);
    const std::string cause = lose(victim) + (blow == Blow::kill ? " died" : " has been silent");
    const Reply last = troupe_.hear_failure(troupe_.cast(), BOLTCCL_PEER_LOST, {cause});
    if (blow == Blow::kill) {
      tally_.notices.push_back(Seconds(last.time - struck).count());
      return recover();
    }
    troupe_.process(victim).signal(SIGCONT);
    recover();
    EXPECT(troupe_.hear(victim).result > 0);  // in words that depend on what it reads first
  }

  void break_socket() {
    const Blow blow = dice_.one_in(2) ? Blow::close : Blow::reset;
    const Cast cast = troupe_.cast();
    note(blow == Blow::close ? "closed socket" : "reset socket", cast.back());
    strike(cast.back(), blow, until_failure);
    troupe_.hear_failure(cast, BOLTCCL_LINK_FAILED,
                         {troupe_.name_of(cast.back()), troupe_.name_of(cast[cast.size() - 2])});
    recover();
  }

  void harm_cable() {
    constexpr int label_bytes = 64;
    const std::array<sim::Fault, 7> faults = {{
        {.kind = FaultKind::unplug},
        {.kind = FaultKind::peer_death},
        {.kind = FaultKind::one_way, .times = 1},
        {.kind = FaultKind::repeat, .times = 1},
        {.kind = FaultKind::lose_frame, .times = 1},
        {.kind = FaultKind::corrupt_frame, .times = 1, .value = 1.0 * roll(label_bytes)},
        {.kind = FaultKind::corrupt_frame, .value = 1.0 * label_bytes + roll(4)},
    }};
    sim::Fault fault = faults.at(roll(faults.size()));
    fault.cable = cables_[roll(cables_.size())];
    const sim::Cable& cable = troupe_.cluster().spec().cables[fault.cable];
    fault.host = cable.hosts.at(roll(2));
    fault.after = 1 + roll(8);
    note(std::string(sim::fault_names.at(static_cast<std::size_t>(fault.kind))), fault.cable);
    troupe_.cluster().inject(fault);
    set_to_work(until_failure);
    troupe_.hear_failure(troupe_.cast(), BOLTCCL_LINK_FAILED,
                         {troupe_.name_of(cable.hosts[0]), troupe_.name_of(cable.hosts[1]),
                          cable.devices[0], cable.devices[1]});
    std::erase(cables_, fault.cable);
    recover();
  }

  std::string lose(int victim) {
    std::erase_if(cables_, [&](int cable) {
      return std::ranges::count(troupe_.cluster().spec().cables[cable].hosts, victim) > 0;
    });
    return troupe_.lose(victim);
  }

  void recover() {
    has_reformed_ = true;
    if (troupe_.cast().size() < 3 || !dice_.one_in(6)) return troupe_.recover();
    const int victim = any_puppet();
    note("kill during a shrink", victim);
    troupe_.doom(victim, Blow::kill, 0, roll(dice_.one_in(2) ? 2000 : 30'000));
    troupe_.tell(troupe_.cast(), "shrink");
    troupe_.await_blow(victim, Blow::kill);
    lose(victim);
    troupe_.hear_recovery(true);
  }

  Dice dice_;
  Tally& tally_;
  Fabric fabric_;
  Troupe troupe_;
  std::vector<int> cables_;  // those still in use
  bool has_reformed_ = false;
  std::vector<std::string> story_;
};

bool survives(std::uint64_t seed, int faults, Tally& tally) {
  std::optional<Episode> episode;
  try {
    episode.emplace(seed, tally).run(faults);
    return true;
  } catch (const std::exception& error) {
    fmt::print(stderr, "seed {} {}\n  {}\n", seed, episode ? episode->story() : "", error.what());
    return false;
  }
}

void measure_waiting(Seconds wait) {
  on_each_fabric([&](Fabric fabric) {
    Troupe troupe = Troupe::joined({fabric, 4, Seconds(30)});
    troupe.tell({1, 2, 3}, "listen");
    pause(std::chrono::duration_cast<std::chrono::milliseconds>(wait));
    troupe.run({0}, "listen");
    double most = 0;
    for (const std::string& share : troupe.hear_success({1, 2, 3}))
      most = std::max(most, std::stod(share));
    fmt::print("waiting for {:g} s on {}: {:.2f}% of a core\n", wait.count(),
               fabric_names.at(static_cast<std::size_t>(fabric)), 100 * most);
  });
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw std::invalid_argument("usage: chaos SEED FAULTS [SECONDS]");
  constexpr int most_failures = 5;
  const int faults = std::stoi(argv[2]);
  Tally tally;
  int failures = 0;
  // Each job has the next seed, so one that fails can be run alone.
  for (auto seed = std::stoull(argv[1]); tally.faults < faults && failures < most_failures; ++seed)
    failures += survives(seed, faults, tally) ? 0 : 1;
  fmt::print("{} faults, {} failed jobs: {}\n", tally.faults, failures, tally.by_kind);
  fmt::print("survivors' heaps were {}\n",
             notices_leaks() ? "checked for leaks" : "not checked, for want of LeakSanitizer");
  if (std::vector<double>& notices = tally.notices; !notices.empty()) {
    std::ranges::sort(notices);
    fmt::print("from a kill to the last survivor's error: median {:.1f} ms, longest {:.1f} ms\n",
               1e3 * notices[notices.size() / 2], 1e3 * notices.back());
  }
  if (argc > 3) measure_waiting(Seconds(std::stod(argv[3])));
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 2;
}
