#include <sys/ioctl.h>

#include "contract.hpp"
#include "tcp/braided_link.hpp"
#include "tcp/stream_link.hpp"
#include "tcp/transport.hpp"

using namespace boltccl;

namespace {

class Braids final : public Transport {
 public:
  explicit Braids(std::vector<double> rates) : rates_(std::move(rates)) {}

  std::unique_ptr<Link> connect(Pairing& pairing) override {
    std::vector<std::unique_ptr<Link>> strands;
    for (const double rate : rates_) {
      sockets.push_back(pairing.open_socket(Pairing::Socket::tcp));
      strands.push_back(
          tcp::make_stream_link(platform::Socket(platform::Descriptor(sockets.back())),
                                tcp::nominal_traits(false, rate)));
    }
    return tcp::make_braided_link(std::move(strands));
  }

  std::vector<int> sockets;

 private:
  std::vector<double> rates_;
};

int bytes_waiting(int socket) {
  int bytes = 0;
  REQUIRE(::ioctl(socket, FIONREAD, &bytes) == 0);
  return bytes;
}

}  // namespace

TEST_CASE("a braid of unequal strands keeps the contract") {
  Braids first({1.25e9, 1.25e9, 4e8});
  Braids second({1.25e9, 1.25e9, 4e8});
  contract::check(first, second);
}

TEST_CASE("strands carry shares in proportion to their rates") {
  Braids first({3e9, 1e9});
  Braids second({3e9, 1e9});
  contract::Meeting meeting({{{0, "here", {}}, {1, "here", {}}}}, contract::patience);
  const contract::Ends ends(first, second, meeting);
  CHECK(ends[0].traits().rate == 4e9);

  constexpr int message = 200 + sizeof(Envelope);
  ends.finish(contract::Sender(ends[0], contract::Sizes(40, 200)));
  contract::until([&] {
    return bytes_waiting(second.sockets[0]) + bytes_waiting(second.sockets[1]) == 40 * message;
  });
  CHECK(bytes_waiting(second.sockets[1]) == 10 * message);
}

TEST_CASE("a braid fails when one strand does") {
  Braids first({1e9, 1e9});
  Braids second({1e9, 1e9});
  contract::Meeting meeting({{{0, "here", {}}, {1, "here", {}}}}, contract::patience);
  const contract::Ends ends(first, second, meeting);
  REQUIRE(::shutdown(first.sockets[1], SHUT_RDWR) == 0);
  CHECK_THROWS_AS(ends.transfer(0, contract::Sizes(4, 100)), Error);
}
