#include "sim/state.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>

namespace boltccl::sim {
namespace {

// Each queue pair at the far end may still be reading the endpoint of one that was destroyed.
std::size_t endpoints_per_port(Profile profile) { return 2 * limits_of(profile).queue_pairs + 1; }

std::size_t endpoints_offset(int ports) {
  return platform::round_up(sizeof(Header) + ports * sizeof(Port), alignof(Endpoint));
}

}  // namespace

Nanoseconds now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::atomic<pid_t>* Slots::claim(int limit) {
  const pid_t self = ::getpid();
  for (std::atomic<pid_t>& slot : std::span(holders_).first(limit)) {
    pid_t holder = slot;
    if (holder == self || is_alive(holder) || !slot.compare_exchange_strong(holder, self)) continue;
    if (holder != 0) ++taken_over_;
    return &slot;
  }
  return nullptr;
}

int Slots::live() const { return std::ranges::count_if(holders_, is_alive); }

int Slots::abandoned() const {
  return taken_over_ + std::ranges::count_if(
                           holders_, [](pid_t holder) { return holder != 0 && !is_alive(holder); });
}

Limits limits_of(Profile profile) {
  switch (profile) {
    case Profile::macos27: return {3, 3, 6, 5};
    case Profile::macos27_two: return {3, 2, 6, 5};
    case Profile::macos27_one: return {3, 1, 6, 5};
    default: return {11, 10, 11, 11};
  }
}

std::size_t State::bytes_for(int ports, Profile profile) {
  return endpoints_offset(ports) + ports * endpoints_per_port(profile) * sizeof(Endpoint);
}

State::State(const platform::Descriptor& shared, int ports, Profile profile)
    : memory_(shared, bytes_for(ports, profile)),
      header_(reinterpret_cast<Header*>(memory_.data())),
      ports_(reinterpret_cast<Port*>(memory_.data() + sizeof(Header)), ports),
      endpoints_(reinterpret_cast<Endpoint*>(memory_.data() + endpoints_offset(ports)),
                 ports * endpoints_per_port(profile)) {}

std::span<Endpoint> State::endpoints(const Port& port) const {
  const std::size_t count = endpoints_.size() / ports_.size();
  return endpoints_.subspan(port.index * count, count);
}

void State::activate(Port& port, FaultKind kind) const {
  port.switch_of(kind).since = now();
  port.pending &= ~bit(kind);
  port.active |= bit(kind);
  if (bit(kind) & cutting_faults) cut(port);
}

void State::cut(Port& port) const {
  ++port.cuts;
  ++far_end(port).cuts;
}

}  // namespace boltccl::sim
