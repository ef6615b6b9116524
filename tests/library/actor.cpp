// One rank of a job that a test watches from outside: `actor SCENE`. It prints "ready" once it has
// joined, and any error with its result's name.
#include <fmt/core.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#include "support/expect.hpp"
#include "support/ranks.hpp"
#include "support/usage.hpp"

namespace {

using namespace boltccl;
using namespace boltccl::testing;

void say(std::string_view line) {
  fmt::print("{}\n", line);
  static_cast<void>(std::fflush(stdout));
}

Communicator join() {
  Communicator world = Communicator::from_environment();
  check_all_reduce(world);
  say("ready");
  return world;
}

void await_end_of_input() {
  while (std::getchar() != EOF) {
  }
}

void hello() {
  const Communicator world = join();
  const Communicator again = Communicator::from_environment();
  check_all_reduce(again);
  say(fmt::format("rank {} of {}", world.rank(), world.size()));
}

void work_for_ever() {
  const Communicator world = join();
  for (int round = 0;; ++round) check_all_reduce(world, round % 4 == 0 ? 300'000 : 10);
}

void work_on_cue() {
  const Communicator world = join();
  if (world.rank() == 0) await_end_of_input();
  check_all_reduce(world);
}

// The last rank is to be killed. Ranks 0 and 1 have a communicator without it.
void outlive() {
  const Communicator world = join();
  const auto pair = world.split(world.rank() < 2 ? 0 : BOLTCCL_NO_COLOR);
  world.barrier();
  say("split");
  EXPECT_ERROR(BOLTCCL_PEER_LOST, fmt::format("rank {}", world.size() - 1),
               world.receive({}, any_source));
  if (pair) check_all_reduce(*pair, 300'000);
}

void exit_without_destroy() {
  const Communicator world = join();
  const std::vector<std::uint8_t> sent = pattern(50'000, 0);
  std::vector<std::uint8_t> data = pattern(sent.size(), world.rank());
  if (world.rank() == 0) {
    world.broadcast(data, 0);
    world.send(sent, 1);
    std::exit(0);
  }
  await_end_of_input();
  world.broadcast(data, 0);
  EXPECT(std::exchange(data, pattern(sent.size(), 1)) == sent);
  world.receive(data, 0);
  EXPECT(data == sent);
  say("received");
  world.barrier();
}

// Rank 2 is done early, and leaves the closing to a static's destructor.
void close_at_exit() {
  static std::optional<Communicator> world;
  world = join();
  if (world->rank() == 2) return;
  await_end_of_input();
  std::array number = {world->rank()};
  world->rank() == 0 ? world->send(number, 1) : static_cast<void>(world->receive(number, 0));
  say(fmt::format("exchanged {}", number[0]));
}

void exit_inside_call() {
  const Communicator world = join();
  const auto leave = make_op<int>(world, [&](int a, int /*b*/) {
    if (world.rank() == 0) std::exit(7);
    return a;
  });
  std::array number = {1};
  world.all_reduce(number, leave);
  world.barrier();
}

void measure_memory() {
  constexpr std::size_t block = 4 << 20;
  constexpr int ranks = 5;
  std::vector<std::uint8_t> in(ranks * block, 1);
  std::vector<std::uint8_t> out(in.size(), 1);
  const std::size_t before = resident_bytes().value();
  const Communicator world = join();
  const auto one = [](std::vector<std::uint8_t>& data) { return std::span(data).first(block); };
  const auto in_turn = [&](int late, const std::function<void()>& call) {
    if (world.rank() == late) pause(std::chrono::milliseconds(60));
    call();
  };
  in_turn(0, [&] { world.all_reduce(in, out); });
  in_turn(1, [&] { world.all_to_all(in, in); });
  in_turn(2, [&] { world.all_gather(one(in), out); });
  in_turn(3, [&] { world.reduce(in, out, 0); });
  in_turn(4, [&] { world.broadcast(in, 0); });
  in_turn(0, [&] {
    if (world.rank() != 0) return world.send(in, 0);
    for (int peer = 1; peer < ranks; ++peer) world.receive(out, any_source);
  });
  const std::size_t used = resident_bytes().value() - before;
  say(fmt::format("the library uses {} KiB", used >> 10));
  EXPECT(used < 32 << 20);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::map<std::string, void (*)()> scenes = {
        {"hello", hello},          {"work", work_for_ever},        {"cue", work_on_cue},
        {"outlive", outlive},      {"exit", exit_without_destroy}, {"memory", measure_memory},
        {"static", close_at_exit}, {"inside", exit_inside_call}};
    scenes.at(argc == 2 ? argv[1] : "")();
    return 0;
  } catch (const Error& error) {
    say(fmt::format("{}: {}", boltccl_result_name(error.code()), error.what()));
    return 1;
  } catch (const std::exception& error) {
    say(error.what());
    return 2;
  }
}
