#include <csignal>
#include <cstdlib>

#include "contract.hpp"
#include "platform/plugin.hpp"
#include "support/catch.hpp"

using namespace boltccl;

namespace {

// `kinds` is as UCX_TLS. UCX would otherwise use every network device.
std::unique_ptr<Transport> make_ucx(const char* kinds) {
  ::setenv("UCX_NET_DEVICES", "lo", 1);
  ::setenv("UCX_TLS", kinds, 1);
  ::setenv("UCX_KEEPALIVE_INTERVAL", "50ms", 1);
  void* const entry = platform::find_in_plugin(UCX_PLUGIN, "boltccl_make_transport_v1");
  return std::unique_ptr<Transport>(
      reinterpret_cast<decltype(&boltccl_make_transport_v1)>(entry)());
}

contract::Meeting make_meeting() {
  return {{{{0, "here", {}}, {1, "here", {}}}}, contract::patience};
}

std::vector<void (*)(int)> signal_handlers() {
  std::vector<void (*)(int)> handlers;
  for (int number = 1; number < SIGRTMIN; ++number) {
    struct sigaction action = {};
    ::sigaction(number, nullptr, &action);
    handlers.push_back(action.sa_handler);
  }
  return handlers;
}

}  // namespace

// It comes first, since the handlers come with the library.
TEST_CASE("UCX leaves no signal handler") {
  const auto before = signal_handlers();
  const auto first = make_ucx("sm,tcp");
  const auto second = make_ucx("sm,tcp");
  contract::Meeting meeting = make_meeting();
  const contract::Ends ends(*first, *second, meeting);
  CHECK(signal_handlers() == before);
}

TEST_CASE("UCX keeps the contract") {
  const char* kinds = GENERATE("sm", "tcp");
  CAPTURE(kinds);
  contract::check(*make_ucx(kinds), *make_ucx(kinds));
}

TEST_CASE("the links of one UCX worker keep their messages apart") {
  const auto first = make_ucx("sm");
  const auto second = make_ucx("sm");
  contract::Meeting meeting = make_meeting();
  const contract::Ends one(*first, *second, meeting);
  const contract::Ends other(*second, *first, meeting);
  const std::array sizes = {contract::random_sizes(300, 200000, 1),
                            contract::random_sizes(300, 200000, 2)};
  CHECK_NOTHROW(one.finish(contract::Sender(one[0], sizes[0]), contract::Sender(other[1], sizes[1]),
                           contract::Receiver(one[1], sizes[0]),
                           contract::Receiver(other[0], sizes[1])));
}

TEST_CASE("a UCX peer that vanishes is an error, once its messages are read") {
  auto first = make_ucx("tcp");
  const auto second = make_ucx("tcp");
  contract::Meeting meeting = make_meeting();
  contract::Ends ends(*first, *second, meeting);
  contract::Receiver receiver(ends[1], {100, 200});
  ends.finish(contract::Sender(ends[0], {100, 200}));
  contract::until([&] { return receiver.begin(); });
  ends.destroy(0);
  first.reset();

  CHECK_NOTHROW(contract::until([&] { return receiver.step(); }));
  Envelope envelope;
  CHECK_THROWS_AS(contract::until([&] { return ends[1].next(envelope); }), Error);
}
