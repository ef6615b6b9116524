#include "thunderbolt/striped_link.hpp"

#include <algorithm>
#include <bit>

#include "thunderbolt/symptom.hpp"
#include "thunderbolt/transport.hpp"

namespace boltccl::thunderbolt {
namespace {

// One cable, by published measurements on Macs. Ports report no usable rate, and schedules must not
// depend on a measurement.
constexpr double cable_latency = 6e-6;
constexpr double cable_rate = 9.2e9;
// No more than staging a copy in cache, so that it is the wire that decides between schedules.
constexpr double cpu_per_message = 0.1e-6;
constexpr double cpu_per_byte = 1 / 125e9;
// Fills bulk slots of any size. It does not follow the size that the warm-up proved, since that
// would let a fault choose between schedules that round differently.
constexpr std::size_t cable_piece =
    greatest_bulk_slot / least_bulk_slot * (least_bulk_slot - sizeof(Label));
constexpr std::size_t window_pieces = 16;

// The last frame, though completed, may still be on the wire.
constexpr Seconds linger{0.001};

// From here on, one-frame slots would take as many frames as a bulk slot does.
std::size_t least_for(const Lane& bulk) {
  return (bulk.shape().slot_frames() - 1) * LaneShape::small().payload_bytes() + 1;
}

[[noreturn, gnu::cold]] void blame(const Cable& cable, std::string_view cause,
                                   boltccl_symptom_t symptom = BOLTCCL_SYMPTOM_DAMAGE) {
  fail(symptom, "{}: {}", cable.terms().name, cause);
}

// Errors from below name no cable, since start-up words them differently.
template <class Action>
auto on_cable(Cable& cable, Action action) {
  try {
    return action(cable);
  } catch (const Error& error) {
    blame(cable, error.what(), symptom_of(error));
  }
}

}  // namespace

LinkTraits nominal_traits(std::size_t cables) {
  return {.latency = cable_latency,
          .rate = cable_rate * static_cast<double>(cables),
          .cpu_per_message = cpu_per_message,
          .cpu_per_byte = cpu_per_byte,
          .frame_bytes = frame_bytes * cables,
          .piece_bytes = cable_piece * cables,
          .window_bytes = window_pieces * cable_piece * cables};
}

template <class Action>
void StripedLink::on_each_cable(Action action) {
  for (Cable& cable : cables_) on_cable(cable, action);
}

StripedLink::StripedLink(std::vector<Cable> cables)
    : cables_(std::move(cables)), traits_(nominal_traits(cables_.size())) {
  std::size_t slack = 0;
  for (Cable& cable : cables_) {
    const LaneShape& widest = cable.lanes().back().shape();
    if (!cable.bulk()) continue;
    ++round_slots_;
    round_bytes_ += widest.payload_bytes();
    slack = widest.payload_bytes() - least_for(*cable.bulk());
  }
  round_bytes_ -= slack;
}

std::string StripedLink::ends() const {
  std::string text;
  for (const Cable& cable : cables_) text += (text.empty() ? "" : ", ") + cable.terms().name;
  return text;
}

// Bulk slots go out in rounds of one for each cable. What is too short for a round is spread frame
// by frame, so that no cable is left to finish alone. A full cable is waited for, because spilling
// over would load the slower ones.
StripedLink::Place StripedLink::choose(std::size_t bytes) {
  Cable& cable = *std::ranges::min_element(cables_, {}, &Cable::unfinished_frames);
  Lane* bulk = cable.bulk();
  const bool in_round = round_slots_left_ > 0 || bytes >= round_bytes_;
  Lane& lane = bulk && in_round && bytes >= least_for(*bulk) ? *bulk : cable.small();
  return cable.has_room(lane) ? Place{&cable, &lane} : Place{};
}

std::optional<std::size_t> StripedLink::send(const Header& header,
                                             std::span<const std::byte> payload) {
  // A post after the cable was pulled can crash Apple's library. A busy link cannot afford to look.
  if (std::exchange(idle_, false)) on_each_cable([](Cable& cable) { cable.inspect(); });
  Place place = choose(payload.size());
  if (!place.lane) {
    on_each_cable([](Cable& cable) {
      cable.flush();
      cable.poll();
    });
    place = choose(payload.size());
    if (!place.lane) return std::nullopt;
  }
  if (place.lane == place.cable->bulk()) {
    round_slots_left_ = (round_slots_left_ > 0 ? round_slots_left_ : round_slots_) - 1;
  }
  return on_cable(*place.cable,
                  [&](Cable& cable) { return cable.send(*place.lane, header, sent_++, payload); });
}

bool StripedLink::flush() {
  on_each_cable([](Cable& cable) { cable.flush(); });
  return true;
}

StripedLink::Place StripedLink::find_next() {
  for (Cable& cable : cables_) {
    for (Lane& lane : cable.lanes()) {
      const Label* label = lane.front();
      if (!label) continue;
      if (label->sequence == delivered_) return {&cable, &lane};
      if (lead(label->sequence, delivered_) < 0) blame(cable, "a message arrived twice");
    }
  }
  return {};
}

bool StripedLink::next(Envelope& envelope) {
  current_ = find_next();
  if (!current_.lane) {
    on_each_cable([](Cable& cable) { cable.poll(); });
    current_ = find_next();
  }
  if (!current_.lane) {
    on_each_cable([](Cable& cable) { cable.repost(); });
    return false;
  }

  const Label& label = *current_.lane->front();
  // Checked here rather than on arrival, this also brings the payload into cache just in time.
  if (current_.cable->terms().checksums && checksum(payload_of(label)) != label.payload_checksum) {
    blame(*current_.cable,
          "a message arrived damaged: its checksum is wrong. Reseat or replace the cable");
  }
  ++delivered_;
  envelope = {label.header, label.payload_bytes};
  unreleased_ = payload_of(label);
  if (unreleased_.empty()) finish_message();
  return true;
}

void StripedLink::release(std::size_t bytes) {
  unreleased_ = unreleased_.subspan(bytes);
  if (unreleased_.empty()) finish_message();
}

void StripedLink::finish_message() const {
  on_cable(*current_.cable, [&](Cable& cable) { cable.release(*current_.lane); });
}

void StripedLink::tend(Clock::time_point now) {
  const Seconds gap = now - last_tended_.value_or(now);
  last_tended_ = now;
  idle_ = std::exchange(sent_at_tend_, sent_) == sent_;
  // A long gap means that this process was stopped, which is no evidence against the peer.
  on_each_cable(
      [&](Cable& cable) { cable.tend(std::clamp(gap, Seconds{}, cable.terms().timeout / 4)); });
}

void StripedLink::forsake() {
  for (Cable& cable : cables_) cable.stop_posting();
}

bool StripedLink::close() {
  if (cables_.empty()) return true;
  const Clock::time_point now = Clock::now();
  if (!drained_at_) {
    if (!std::exchange(closing_, true)) on_each_cable([](Cable& cable) { cable.inspect(); });
    bool drained = true;
    on_each_cable([&](Cable& cable) { drained = cable.close() && drained; });
    if (drained) {
      drained_at_ = now;
    } else {
      tend(now);
    }
    return false;
  }
  if (now - *drained_at_ < linger) return false;
  for (Cable& cable : cables_) cable.device().retire();
  cables_.clear();
  return true;
}

}  // namespace boltccl::thunderbolt
