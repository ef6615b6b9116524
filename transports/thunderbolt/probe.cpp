#include "thunderbolt/probe.hpp"

#include <algorithm>
#include <thread>

#include "thunderbolt/conference.hpp"
#include "thunderbolt/connector.hpp"
#include "thunderbolt/pattern.hpp"

namespace boltccl::thunderbolt {
namespace {

// Checked traffic on a link, by calls that block. The link's own silence deadline ends every wait.
class Exercise {
 public:
  Exercise(Link& link, Pairing& pairing, std::uint64_t& bytes_checked)
      : link_(link),
        pairing_(pairing),
        piece_bytes_(link.traits().piece_bytes),
        pattern_(piece_bytes_),
        bytes_checked_(bytes_checked) {}

  // Both ends time their own part of the same rally.
  double latency(bool serves, std::uint32_t round_trips) {
    if (round_trips == 0) return 0;
    std::vector<double> times(round_trips);
    for (double& time : times) {
      const Clock::time_point start = Clock::now();
      if (serves) send(word);
      receive(word);
      if (!serves) send(word);
      time = Seconds(Clock::now() - start).count();
    }
    const auto median = times.begin() + round_trips / 2;
    std::ranges::nth_element(times, median);
    return *median / 2;
  }

  double rate(bool sends, std::uint64_t bytes) {
    sends ? receive(word) : send(word);  // the receiver is ready
    const Clock::time_point start = Clock::now();
    sends ? send(bytes) : receive(bytes);
    sends ? receive(word) : send(word);  // it has everything
    return static_cast<double>(bytes) / Seconds(Clock::now() - start).count();
  }

  void close() {
    while (!link_.close()) std::this_thread::yield();
  }

 private:
  static constexpr std::size_t word = 8;

  void send(std::uint64_t bytes) {
    for (; bytes > 0; ++pieces_sent_) {
      auto rest = pattern_.message(pieces_sent_, std::min<std::uint64_t>(bytes, piece_bytes_));
      bytes -= rest.size();
      while (!rest.empty()) {
        const std::optional<std::size_t> taken = link_.send({pieces_sent_, 0, 0}, rest);
        rest = rest.subspan(taken.value_or(0));
        if (!taken) wait();
      }
    }
    link_.flush();
  }

  void receive(std::uint64_t bytes) {
    for (; bytes > 0; ++pieces_received_) {
      const std::size_t piece = std::min<std::uint64_t>(bytes, piece_bytes_);
      for (std::size_t offset = 0; offset < piece;) {
        Envelope envelope;
        while (!link_.next(envelope)) wait();
        if (envelope.header[0] != pieces_received_ || envelope.bytes == 0 ||
            envelope.bytes > piece - offset ||
            !pattern_.matches(pieces_received_, offset, link_.view())) {
          fail(BOLTCCL_LINK_FAILED, "test data arrived altered. Reseat or replace the cable");
        }
        link_.release(envelope.bytes);
        offset += envelope.bytes;
        bytes_checked_ += envelope.bytes;
      }
      bytes -= piece;
    }
  }

  void wait() {
    if (++waits_ % 256 != 0) return;
    pairing_.check_peer();
    link_.tend(Clock::now());
    std::this_thread::yield();
  }

  Link& link_;
  Pairing& pairing_;
  std::size_t piece_bytes_;
  Pattern pattern_;
  std::uint64_t& bytes_checked_;
  std::uint64_t pieces_sent_ = 0;
  std::uint64_t pieces_received_ = 0;
  std::uint64_t waits_ = 0;
};

}  // namespace

ProbeReport probe(Pairing& pairing, const Options& options, const ProbeEffort& effort) {
  ProbeReport report;
  try {
    const std::unique_ptr<StripedLink> link = open_link(pairing, options);
    Cable& cable = link->cables().front();
    report.limits = cable.device().limits();
    report.bulk_bytes = cable.bulk() ? cable.bulk()->shape().slot_bytes : 0;

    Conference conference(pairing, 0);
    const bool first = conference.is_first();
    const auto exercised = conference.run([&] {
      Exercise exercise(*link, pairing, report.bytes_checked);
      report.latency = exercise.latency(first, effort.round_trips);
      for (const bool sends : {first, !first}) {
        (sends ? report.send_rate : report.receive_rate) =
            exercise.rate(sends, effort.stream_bytes);
      }
      exercise.close();
    });
    report.error = exercised.failure;
  } catch (const std::exception& error) {
    report.error = error.what();
  }
  return report;
}

}  // namespace boltccl::thunderbolt
