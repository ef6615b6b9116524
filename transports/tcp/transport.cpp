#include "tcp/transport.hpp"

#include "tcp/braided_link.hpp"
#include "tcp/stream_link.hpp"

namespace boltccl::tcp {
namespace {

constexpr double assumed_rate = 1.25e9;

class TcpTransport final : public Transport {
 public:
  std::unique_ptr<Link> connect(Pairing& pairing) override {
    const std::vector<Pairing::Route> routes = pairing.open_routes();
    std::vector<platform::Socket> sockets;
    sockets.reserve(routes.size());
    for (const Pairing::Route& route : routes)
      sockets.emplace_back(platform::Descriptor(route.socket));

    std::vector<std::unique_ptr<Link>> strands;
    for (std::size_t index = 0; index < routes.size(); ++index) {
      const bool loopback = sockets[index].peer_address().ip().is_loopback();
      if (loopback) sockets[index].stop_pacing();
      strands.push_back(make_stream_link(std::move(sockets[index]),
                                         nominal_traits(loopback, routes[index].rate)));
    }
    if (strands.size() == 1) return std::move(strands[0]);
    return make_braided_link(std::move(strands));
  }
};

}  // namespace

LinkTraits nominal_traits(bool loopback, double rate) {
  if (rate <= 0) rate = assumed_rate;
  return {.latency = loopback ? 1e-6 : 50e-6,
          .rate = loopback ? 1e12 : rate,
          .cpu_per_message = 2e-6,
          .cpu_per_byte = 1e-10,
          .piece_bytes = largest_payload,
          .window_bytes = 8 * largest_payload};
}

std::unique_ptr<Transport> make_transport() { return std::make_unique<TcpTransport>(); }

}  // namespace boltccl::tcp
