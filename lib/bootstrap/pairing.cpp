#include "bootstrap/pairing.hpp"

#include <cstdio>

#include "platform/cancellation.hpp"

namespace boltccl::bootstrap {

std::unique_ptr<Link> MailPairing::connect(Transport& transport) {
  try {
    std::unique_ptr<Link> link = transport.connect(*this);
    await_peer();
    return link;
  } catch (const Error& error) {
    give_up(error);
    throw;
  } catch (const platform::Cancelled&) {
    throw;
  } catch (const std::exception& other) {
    give_up({BOLTCCL_LINK_FAILED, other.what()});
    throw Error(BOLTCCL_LINK_FAILED, other.what());
  }
}

void MailPairing::give_up(const Error& error) {
  plane_.post({terms_.peer_node}, terms_.topic, Mail::failing(error));
}

std::vector<std::byte> MailPairing::exchange(std::span<const std::byte> note) {
  plane_.post({terms_.peer_node}, terms_.topic, Mail::carrying(note));
  const auto found =
      plane_.collect(terms_.peer_node, terms_.topic, deadline_after(terms_.patience));
  if (!found) fail(BOLTCCL_TIMED_OUT, "the peer did not answer in time");
  return Mail::open(*found);
}

int MailPairing::open_socket(Socket kind) {
  if (switchboard_ == nullptr) fail(BOLTCCL_LINK_FAILED, "sockets can be opened only at start-up");
  const int other = peer().rank;
  platform::Socket socket;
  if (self().rank > other) socket = switchboard_->call(other, kind, control::Purpose::link);
  await_peer();
  if (self().rank < other) socket = switchboard_->answer(other, control::Purpose::link);
  await_peer();  // so that the next connection cannot be taken for this one
  return socket.release();
}

// The caller announces each connection by its rate, and the end of them by an empty note.
std::vector<Pairing::Route> MailPairing::open_routes() {
  const int other = peer().rank;
  std::vector<std::pair<platform::Socket, double>> opened;
  if (switchboard_ != nullptr && self().rank > other) {
    for (const Outlet& outlet : switchboard_->data_routes_to(other)) {
      try {
        opened.emplace_back(switchboard_->call(other, outlet), outlet.rate);
      } catch (const Error& error) {
        log(fmt::format("leaving out {} of rank {}: {}", outlet.interface, other, error.what()));
        continue;
      }
      log(fmt::format("route to {} of rank {} at {:g} Gbit/s", outlet.interface, other,
                      outlet.rate * 8e-9));
      exchange(control::encode(outlet.rate));
      await_peer();
    }
    exchange({});
  } else if (switchboard_ != nullptr) {
    for (control::Bytes note; !(note = exchange({})).empty();) {
      opened.emplace_back(switchboard_->answer(other, control::Purpose::link),
                          control::decode<double>(note));
      await_peer();
    }
  }
  if (opened.empty()) return Pairing::open_routes();
  std::vector<Route> routes;
  routes.reserve(opened.size());
  for (auto& [socket, rate] : opened) routes.push_back({socket.release(), rate});
  return routes;
}

void MailPairing::check_peer() {
  platform::Cancellation::check();
  if (!plane_.is_present(terms_.peer_node)) fail(BOLTCCL_PEER_LOST, "the peer died or fell silent");
}

void MailPairing::log(std::string_view line) {
  if (terms_.log) write_log(self().rank, line);
}

void write_log(int rank, std::string_view line) {
  static_cast<void>(std::fputs(fmt::format("boltccl: rank {}: {}\n", rank, line).c_str(), stderr));
}

}  // namespace boltccl::bootstrap
