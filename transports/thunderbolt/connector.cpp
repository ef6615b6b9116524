#include "thunderbolt/connector.hpp"

#include <bit>

#include "platform/rdma.hpp"
#include "thunderbolt/attempt.hpp"
#include "thunderbolt/device_table.hpp"

namespace boltccl::thunderbolt {
namespace {

using Verdict = Attempt::Verdict;

// A fresh queue pair is sometimes dead in one direction, and a rebuild cures that. Each one puts
// the driver at some risk, so there are few.
constexpr int most_rebuilds = 2;

constexpr const char* after_failed_warm_up =
    ". It connects, yet fails every warm-up: check that its ends are not crossed with another "
    "cable's, then replug or replace it";

std::size_t first_bulk_slot(const std::string& device, const Options& options) {
  if (options.largest_bulk_slot < least_bulk_slot) return 0;
  if (options.verbs_library.empty() && !platform::trusts_long_rdma_messages()) return 0;
  return std::bit_floor(std::min(options.largest_bulk_slot, device_table::bulk_ceiling(device)));
}

Attempt prove_cable(Pairing& pairing, Conference& conference, const std::string& device,
                    const Options& options, const OnSetback& on_setback) {
  std::size_t bulk_bytes = first_bulk_slot(device, options);
  for (int rebuilds = 0;;) {
    Attempt attempt = attempt_cable(conference, device, options, bulk_bytes, pairing.timeout());
    switch (attempt.verdict) {
      case Verdict::proved:
      case Verdict::hopeless: return attempt;
      case Verdict::unreachable:
        // The first try has filled the neighbour cache, which may be all that was missing.
        if (++rebuilds > 1) return attempt;
        break;
      case Verdict::small_failed:
        if (++rebuilds > most_rebuilds) return attempt;
        break;
      case Verdict::bulk_unavailable: bulk_bytes = 0; break;
      case Verdict::bulk_failed_one_way:
        if (++rebuilds <= most_rebuilds) break;
        [[fallthrough]];
      case Verdict::bulk_failed:
        bulk_bytes = attempt.bulk_bytes > least_bulk_slot ? least_bulk_slot : 0;
        device_table::lower_bulk_ceiling(device, bulk_bytes);
    }
    if (on_setback) on_setback(Fault(conference.symptom(), attempt.failure));
    pairing.log(fmt::format("rebuilding {}: {}", conference.cable_name(), attempt.failure));
  }
}

class Thunderbolt final : public Transport {
 public:
  explicit Thunderbolt(Options options) : options_(std::move(options)) {}

  std::unique_ptr<Link> connect(Pairing& pairing) override { return open_link(pairing, options_); }

 private:
  Options options_;
};

}  // namespace

std::unique_ptr<Transport> make_transport(const Options& options) {
  return std::make_unique<Thunderbolt>(options);
}

std::unique_ptr<StripedLink> open_link(Pairing& pairing, const Options& options,
                                       const OnSetback& on_setback) {
  const Endpoint& self = pairing.self();
  const Endpoint& peer = pairing.peer();
  if (self.devices.empty() || self.devices.size() != peer.devices.size()) {
    fail(BOLTCCL_INVALID_SETTING,
         "Thunderbolt needs a device at each end of a cable, but the cabling names {} on {} (rank "
         "{}) and {} on {} (rank {}). Give a hostfile that lists their cables",
         self.devices.size(), self.host, self.rank, peer.devices.size(), peer.host, peer.rank);
  }

  // No receive is posted until every cable is proved, so that a bad one leaves the rest releasable.
  std::vector<Cable> cables;
  for (std::size_t index = 0; index < self.devices.size(); ++index) {
    Conference conference(pairing, index);
    const Attempt attempt =
        prove_cable(pairing, conference, self.devices[index], options, on_setback);
    const std::string name = conference.cable_name();
    if (!attempt.cable) {
      for (Cable& cable : cables) cable.device().retire();
      fail(conference.symptom(), "cannot open {}: {}{}", name, attempt.failure,
           attempt.verdict == Verdict::small_failed ? after_failed_warm_up : "");
    }
    pairing.log(attempt.bulk_bytes == 0 ? name + " works, with the small lane alone"
                                        : fmt::format("{} works, with bulk slots of {} KiB", name,
                                                      attempt.bulk_bytes >> 10));
    cables.push_back(std::move(*attempt.cable));
  }
  for (std::size_t index = 0; index < cables.size(); ++index) {
    const auto opened = noting_unplugged(cables[index], [&] {
      return Conference(pairing, index).run([&] { cables[index].open(); });
    });
    if (opened.failed_ends == 0) continue;
    fail(BOLTCCL_LINK_FAILED, "cannot open {}: {}", cables[index].terms().name, opened.failure);
  }
  return std::make_unique<StripedLink>(std::move(cables));
}

}  // namespace boltccl::thunderbolt
