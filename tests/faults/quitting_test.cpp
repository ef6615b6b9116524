// Start-ups and shrinks that one rank gives up. A wait that misses it ends in BOLTCCL_TIMED_OUT.
#include <fmt/core.h>

#include <atomic>
#include <csignal>

#include "platform/errand.hpp"
#include "platform/interrupt.hpp"
#include "platform/socket.hpp"
#include "support/catch.hpp"
#include "table.hpp"
#include "troupe.hpp"

namespace boltccl::testing {
namespace {

// Long enough, as a rule, for the ranks to reach the wait in question.
constexpr std::chrono::milliseconds settling{300};

Variables with_key(int /*puppet*/) { return {{"BOLTCCL_KEY", "shared"}}; }

void interrupt(Troupe& troupe, int puppet, int signal = SIGUSR1) {
  pause(settling);
  troupe.process(puppet).signal(signal);
}

// Its last rank can be made to stick when it comes to open its links.
Stage with_sticky_rank(Fabric fabric) {
  const auto adjust = [](int puppet, Command& command, Variables& variables) {
    if (puppet != 3) return;
    variables["BOLTCCL_LOG"] = "1";
    command.insert(command.begin(), {"sh", "-c", R"(exec "$0" 2>/dev/null)"});
  };
  return {.fabric = fabric, .adjust = adjust};
}

}  // namespace

TEST_CASE("an interrupt ends the wait for a coordinator that is absent, or does not answer") {
  const platform::Listener mute({platform::Ip::loopback(), 0});
  for (const int port : {free_port(), int{mute.address().port()}}) {
    Troupe troupe = meeting_at(port, 2, with_key);
    troupe.run("audit");
    troupe.tell({1}, "meet");
    interrupt(troupe, 1);
    CHECK_NOTHROW(troupe.hear_failure({1}, BOLTCCL_ABORTED, {"start-up was interrupted"}));
    troupe.finish();
  }
}

TEST_CASE("an interrupt ends the wait for a missing rank on all ranks, which can then start") {
  const int quitter = GENERATE(0, 1);
  Troupe troupe = meeting_at(free_port(), 3, with_key);
  troupe.run("audit");
  troupe.tell({0, 1}, "meet");
  pause(settling);
  interrupt(troupe, quitter);
  troupe.hear_failure({quitter}, BOLTCCL_ABORTED, {"start-up was interrupted"});
  troupe.hear_failure({1 - quitter}, BOLTCCL_ABORTED,
                      {fmt::format("rank {0} on host{0} gave up: start-up was interr", quitter)});
  troupe.run("meet");
  CHECK_NOTHROW(troupe.run("sum 1"));
  troupe.finish();
}

TEST_CASE("an interrupt ends a start-up that is opening links, and leaves the devices usable") {
  CHECK_NOTHROW(on_each_fabric([](Fabric fabric) {
    Troupe troupe(with_sticky_rank(fabric));
    troupe.run({3}, "clog");
    troupe.run({0, 1, 2}, "audit");
    troupe.begin_joining(troupe.cast());
    interrupt(troupe, 1);
    troupe.hear_failure({1}, BOLTCCL_ABORTED, {"start-up was interrupted"});
    troupe.hear_failure({0, 2}, BOLTCCL_ABORTED, {"rank 1 on host1 gave up: start-up was"});
    troupe.restart(3);
    troupe.begin_joining(troupe.cast());
    troupe.hear_success(troupe.cast());
    troupe.run("sum 1000");
    troupe.finish();
  }));
}

TEST_CASE("an interrupt during any call of the all-gather callback leaves no rank waiting") {
  static thread_local bool is_interrupted = false;
  boltccl_set_interrupt_check([](void*) { return is_interrupted ? 1 : 0; }, nullptr);
  std::atomic<int> aborted = 0;
  bool was_reached = true;
  for (int fatal_call = 0; std::exchange(was_reached, false); ++fatal_call) {
    Table table(3);
    run_threads(3, [&](int rank) {
      int calls = 0;
      const auto gather = [&](auto mine, auto all) {
        table.gather(rank, mine, all);
        if (rank != 1 || calls++ != fatal_call) return;
        is_interrupted = was_reached = true;
        pause(platform::interrupt_interval);
      };
      const auto error = error_of([&] { Communicator(gather, rank, 3, {.startup_timeout = 1e6}); });
      is_interrupted = false;
      if (!error) return;  // it came after the last wait
      EXPECT(error->code() == BOLTCCL_ABORTED && contains(error->what(), "was interrupted"));
      ++aborted;
    });
    CHECK(aborted % 3 == 0);
  }
  boltccl_set_interrupt_check(nullptr, nullptr);
  CHECK(aborted > 0);
}

TEST_CASE("an abort or an interrupt ends a shrink on all ranks, at any stage") {
  CHECK_NOTHROW(on_each_fabric([](Fabric fabric) {
    Troupe troupe = Troupe::joined(with_sticky_rank(fabric));
    const Cast rest = {0, 1, 2};
    const auto shrink_until = [&](int signal, const char* cause) {
      troupe.tell({0, 2}, "shrink");
      troupe.tell({1}, signal == SIGUSR2 ? "shrink 1" : "shrink");
      interrupt(troupe, 1, signal);
      troupe.hear_failure(rest, BOLTCCL_ABORTED, {cause});
    };
    // First, rank 3 is alive but has not called.
    shrink_until(SIGUSR1, "rank 1 was interrupted during the shrink");
    troupe.tell({3}, "shrink");
    troupe.hear_failure({3}, BOLTCCL_ABORTED, {"rank 1 was interrupted during the shrink"});

    troupe.run({3}, "clog");
    troupe.tell({3}, "shrink");
    shrink_until(SIGUSR2, "rank 1 aborted the shrink");
    troupe.kill(3);
    troupe.recover();
    troupe.finish();
  }));
}

TEST_CASE("a rank that refuses its own settings is named by the rest, however they meet") {
  const std::array<std::pair<const char*, const char*>, 4> refused = {
      {{"BOLTCCL_TIMEOUT", "soon"},
       {"BOLTCCL_TRANSPORT", "pigeon"},
       {"BOLTCCL_ALGORITHM", "guess"},
       {"BOLTCCL_HOSTFILE", "/no/such/file"}}};
  CHECK_NOTHROW(run_threads(2 * refused.size(), [&](int index) {
    const auto setting = refused.at(index / 2);
    const int odd = index % 3;
    Troupe troupe = meeting_at(free_port(), 3, [&](int puppet) {
      Variables variables = with_key(puppet);
      if (puppet == odd) variables.insert(setting);
      return variables;
    });
    troupe.run("audit");
    Cast rest = troupe.cast();
    std::erase(rest, odd);
    if (index % 2 == 0) {
      troupe.tell(troupe.cast(), "meet");
    } else {
      troupe.begin_joining(troupe.cast(), rest[0]);
    }
    troupe.hear_failure({odd}, BOLTCCL_INVALID_SETTING, {setting.second});
    troupe.hear_failure(rest, BOLTCCL_INVALID_SETTING,
                        {troupe.name_of(odd) + " gave up", setting.second});
    troupe.finish();
  }));

  Table table(3);
  CHECK_NOTHROW(run_threads(3, [&](int rank) {
    const auto gather = [&](auto mine, auto all) { table.gather(rank, mine, all); };
    EXPECT_ERROR(BOLTCCL_INVALID_SETTING, rank == 1 ? "config.timeout" : "gave up: config.timeout",
                 Communicator(gather, rank, 3, {.timeout = rank == 1 ? -1.0 : 0.0}));
  }));
}

TEST_CASE("a rank that refuses its own settings says so, though the coordinator does not answer") {
  const platform::Listener mute({platform::Ip::loopback(), 0});
  Troupe troupe = meeting_at(mute.address().port(), 2, [](int puppet) {
    Variables variables = with_key(puppet);
    variables["BOLTCCL_TRANSPORT"] = "pigeon";
    return variables;
  });
  troupe.run("audit");
  troupe.tell({1}, "meet");
  CHECK_NOTHROW(troupe.hear_failure({1}, BOLTCCL_INVALID_SETTING, {"pigeon"}));
  troupe.finish();
}

TEST_CASE("an errand that is given up is cancelled too") {
  const auto ended = std::make_shared<std::atomic<bool>>(false);
  const auto wait_for_ever = [ended] {
    try {
      return platform::wait_for(-1, POLLIN, Clock::time_point::max());
    } catch (const platform::Cancelled&) {
      *ended = true;
      throw;
    }
  };
  CHECK_THROWS_WITH(
      platform::run_cancellably([] { throw Error(BOLTCCL_ABORTED, "enough"); },
                                [&] { return platform::Errand<bool>(wait_for_ever).take(); }),
      "enough");
  await([&] { return ended->load(); });
}

}  // namespace boltccl::testing
