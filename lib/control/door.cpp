#include "control/door.hpp"

#include "control/wire.hpp"

namespace boltccl::control {
namespace {

// Past this, the caller that has dawdled longest is dropped. macOS starts with 256 descriptors.
constexpr std::size_t most_callers = 64;

}  // namespace

void Door::watch(std::vector<pollfd>& watched) const {
  for (const platform::Listener& listener : listeners_)
    watched.push_back({listener.get(), POLLIN, 0});
  for (const Caller& caller : callers_) watched.push_back({caller.socket.get(), POLLIN, 0});
}

std::vector<Guest> Door::admit() {
  std::vector<Guest> admitted;
  for (Caller& caller : callers_) {
    try {
      hear(caller, admitted);
    } catch (const Error&) {
      caller.socket = {};
    }
  }
  std::erase_if(callers_, [](const Caller& caller) { return !caller.socket; });
  for (const platform::Listener& listener : listeners_) {
    if (auto socket = listener.accept()) challenge(std::move(*socket));
  }
  return admitted;
}

void Door::challenge(platform::Socket socket) {
  Caller caller{std::move(socket), {.nonce = random_value<Key>()}};
  try {
    caller.socket.send_all(encode(caller.challenge), Clock::now());
  } catch (const Error&) {
    return;  // it has hung up already
  }
  if (callers_.size() == most_callers) callers_.pop_front();
  callers_.push_back(std::move(caller));
}

void Door::hear(Caller& caller, std::vector<Guest>& admitted) {
  const auto answer = std::as_writable_bytes(std::span(&caller.answer, 1));
  caller.answered_bytes += caller.socket.receive(answer.subspan(caller.answered_bytes));
  if (caller.answered_bytes < answer.size()) return;

  platform::Socket socket = std::move(caller.socket);
  const std::optional<Verdict> verdict = judge(key_, caller.challenge, caller.answer);
  if (!verdict && caller.answer.challenge.product == Challenge().product) {
    last_refusal_ = fmt::format("a process at {} that claimed rank {} was refused for its job key",
                                socket.peer_address().text(), caller.answer.guest.rank);
  }
  socket.send_all(encode(verdict.value_or(Verdict{})), Clock::now());
  if (verdict)
    admitted.push_back({caller.answer.guest, caller.answer.challenge.version, std::move(socket)});
}

}  // namespace boltccl::control
