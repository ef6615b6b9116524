#include "command/ring_test/plain_probe.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <random>
#include <vector>

#include "platform/clock.hpp"

namespace boltccl::command::ring_test {
namespace {

// Messages that both ends can work out, and that differ from one to the next.
class Conversation {
 public:
  Conversation(const Communicator& comm, int peer, boltccl_probe_t& probe)
      : comm_(comm), peer_(peer), probe_(probe), arrival_(longest) {}

  // Half of each round trip, quickest first.
  std::vector<double> rally(std::uint32_t round_trips, std::uint64_t bytes) {
    std::vector<double> times(round_trips);
    for (double& time : times) time = round_trip(comm_.rank() < peer_, bytes) / 2;
    std::ranges::sort(times);
    return times;
  }

  double rate(bool sends) {
    move(!sends, 1);  // the receiver is ready
    const Clock::time_point start = Clock::now();
    std::uint64_t moved = 0;
    for (bool goes_on = true; goes_on;) {
      const auto piece = std::min<std::uint64_t>(probe_.stream_bytes - moved, longest);
      move(sends, piece);
      moved += piece;
      const bool is_overdue =
          probe_.longest_step > 0 && Clock::now() - start > Seconds(probe_.longest_step);
      goes_on = moved < probe_.stream_bytes && senders_word(sends, !is_overdue && !is_cancelled_);
    }
    move(!sends, 1);  // it has everything
    return static_cast<double>(moved) / Seconds(Clock::now() - start).count();
  }

 private:
  static constexpr std::size_t longest = std::size_t{1} << 20;
  static constexpr std::size_t variants = 251;

  static std::span<const std::byte> message(std::size_t number, std::size_t bytes) {
    static const std::vector<std::uint64_t> words = [] {
      std::vector<std::uint64_t> made(longest / sizeof(std::uint64_t) + variants);
      std::ranges::generate(made, std::mt19937_64(longest));
      return made;
    }();
    return std::as_bytes(std::span(words).subspan(number % variants)).first(bytes);
  }

  bool senders_word(bool sends, bool own) {
    std::array word = {static_cast<std::uint8_t>(own)};
    if (sends) {
      comm_.send(word, peer_);
    } else {
      comm_.receive(word, peer_);
    }
    return word[0] != 0;
  }

  double round_trip(bool begins, std::uint64_t bytes) {
    const Clock::time_point start = Clock::now();
    move(begins, bytes);
    move(!begins, bytes);
    return Seconds(Clock::now() - start).count();
  }

  void move(bool sends, std::uint64_t bytes) {
    while (bytes > 0) {
      const auto piece = message(messages_++, std::min<std::uint64_t>(bytes, longest));
      bytes -= piece.size();
      if (probe_.watch && probe_.watch(probe_.context, messages_) != 0) is_cancelled_ = true;
      if (sends) {
        comm_.send(piece, peer_);
        continue;
      }
      comm_.receive(std::span(arrival_).first(piece.size()), peer_);
      probe_.bytes_checked += piece.size();
      // The conversation goes on, so that the peer is not left waiting.
      if (std::memcmp(arrival_.data(), piece.data(), piece.size()) != 0) {
        probe_.symptom = BOLTCCL_SYMPTOM_DAMAGE;
      }
    }
  }

  const Communicator& comm_;
  int peer_;
  boltccl_probe_t& probe_;
  std::vector<std::byte> arrival_;
  std::size_t messages_ = 0;
  bool is_cancelled_ = false;
};

}  // namespace

void plain_probe(const Communicator& comm, int peer, boltccl_probe_t& probe) {
  Conversation conversation(comm, peer, probe);
  probe.latency = conversation.rally(probe.round_trips, 8).at(probe.round_trips / 2);
  for (const bool sends : {comm.rank() < peer, comm.rank() > peer}) {
    (sends ? probe.send_rate : probe.receive_rate) = conversation.rate(sends);
  }
  for (int point = 0; point < BOLTCCL_PROBE_CURVE_POINTS && probe.curve_trips > 0; ++point) {
    probe.curve[point] = conversation.rally(probe.curve_trips, BOLTCCL_PROBE_CURVE_BYTES(point))[0];
  }
}

}  // namespace boltccl::command::ring_test
