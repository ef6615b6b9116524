#include "thunderbolt/cable.hpp"

#include <algorithm>

#include "thunderbolt/symptom.hpp"

namespace boltccl::thunderbolt {
namespace {

// What data leaves unused on the small lane, for lone labels.
constexpr std::int32_t reserved_credits = 8;
constexpr std::uint32_t reserved_sends = 4;
// With so few left, an end has spent most of its reserve on labels.
constexpr std::int32_t nearly_no_credits = 2;
// Granted only when draining: one so that the other end can say that it is too, and one for the
// barrier.
constexpr std::uint32_t receives_for_closing = 2;

// A longer run of frames starts on its way before the flush.
constexpr std::size_t frames_per_post = 8;
constexpr Seconds longest_beat{1};
constexpr Seconds inspection_interval{0.1};

Seconds beat_interval(Seconds timeout) { return std::min(longest_beat, timeout / 8); }

}  // namespace

Cable::Cable(std::unique_ptr<Device> device, std::vector<Lane> lanes, Terms terms)
    : device_(std::move(device)), lanes_(std::move(lanes)), terms_(std::move(terms)) {}

void Cable::open() {
  for (std::size_t index = 0; index < lanes_.size(); ++index) {
    Lane& lane = lanes_[index];
    lane.post_receives(lane.free_receives());
    // The warm-up was the same both ways, so the peer's counts equal ours.
    lane.allow(grant(index));
    watches_[index].granted = grant(index);
  }
}

bool Cable::reap() {
  std::array<abi::Wc, 32> room;
  bool any = false;
  for (bool more = true; more;) {
    const std::span<const abi::Wc> completions = device_->poll(room);
    for (const abi::Wc& completion : completions) {
      // A lane refuses an id that is not its own.
      Lane& lane = lanes_[std::min(Lane::index_of(completion), lanes_.size() - 1)];
      const Label* label = lane.complete(completion);
      if (!label) continue;
      for (std::size_t index = 0; index < lanes_.size(); ++index) {
        lanes_[index].allow(label->grants[index]);
      }
      peer_stage_ = std::max(peer_stage_, label->stage);
    }
    any = any || !completions.empty();
    more = completions.size() == room.size();
  }
  return any;
}

std::size_t Cable::unfinished_frames() const {
  std::size_t frames = 0;
  for (const Lane& lane : lanes_) frames += lane.unfinished() * lane.shape().slot_frames();
  return frames;
}

bool Cable::has_room(const Lane& lane) const {
  if (&lane != lanes_.data()) return lane.credits() > 0 && lane.free_sends() > 0;
  return lane.credits() > reserved_credits && lane.free_sends() > reserved_sends;
}

std::size_t Cable::send(Lane& lane, const Header& header, std::uint32_t sequence,
                        std::span<const std::byte> payload) {
  const std::size_t bytes = std::min(payload.size(), lane.shape().payload_bytes());
  if (&lane != &small()) small().post_sends();  // keeps the wire in the order of the sequence
  stage(lane, {.header = header, .sequence = sequence, .is_data = 1}, payload.first(bytes));
  if (lane.unposted() * lane.shape().slot_frames() >= frames_per_post) lane.post_sends();
  return bytes;
}

void Cable::flush() {
  // Whatever waits on the bulk lane was staged first.
  if (bulk()) bulk()->post_sends();
  small().post_sends();
}

void Cable::poll() {
  if (reap() && peer_is_short()) send_label();
}

void Cable::repost() {
  if (!may_post_) return;
  for (Lane& lane : lanes_) {
    if (lane.free_receives() >= lane.shape().receives / 8) lane.post_receives(lane.free_receives());
  }
}

void Cable::release(Lane& lane) {
  lane.pop();
  if (peer_is_short()) send_label();
}

std::uint32_t Cable::grant(std::size_t lane) const {
  const bool holds_back = lane == 0 && stage_ != Stage::draining;
  return lanes_[lane].receives_posted() - (holds_back ? receives_for_closing : 0);
}

bool Cable::peer_is_short() const {
  for (std::size_t index = 0; index < lanes_.size(); ++index) {
    const Lane& lane = lanes_[index];
    const std::uint32_t owed = grant(index) + lane.free_receives() - watches_[index].granted;
    if (owed >= lane.shape().receives / 2) return true;
  }
  return lead(watches_[0].granted, lanes_[0].arrived()) <= nearly_no_credits;
}

void Cable::stage(Lane& lane, Label label, std::span<const std::byte> payload) {
  for (std::size_t index = 0; index < lanes_.size(); ++index) {
    label.grants[index] = watches_[index].granted = grant(index);
  }
  label.stage = announced_ = stage_;
  lane.stage(label, payload, terms_.checksums && label.is_data != 0);
}

// Grants all that can be granted. If there is no room now, a later completion brings us back here.
void Cable::send_label() {
  if (!may_post_) return;
  for (Lane& lane : lanes_) lane.post_receives(lane.free_receives());
  const std::int32_t credits_needed = grant(0) != watches_[0].granted ? 1 : 2;
  if (small().credits() < credits_needed || small().free_sends() == 0) return;
  stage(small(), {}, {});
  flush();
}

void Cable::inspect() {
  since_inspection_ = {};
  if (device_->is_plugged_in()) return;
  fail(BOLTCCL_SYMPTOM_UNPLUGGED,
       "the port went down. Check the cable and the other host, then restart the job");
}

void Cable::tend(Seconds elapsed) {
  since_inspection_ += elapsed;
  since_beat_ += elapsed;
  const bool beat_is_due = since_beat_ >= beat_interval(terms_.timeout);
  // A post after the cable was pulled can crash Apple's library, so look just before a beat too.
  if (beat_is_due || since_inspection_ >= inspection_interval) inspect();
  if (stage_ == Stage::open) {
    poll();
    if (beat_is_due) beat();
  }
  if (beat_is_due) since_beat_ = {};
  watch_for_silence(elapsed);
}

// Idle queue pairs have been seen to decay, so each lane gets a keep-alive of its own. Its ordinal
// also exposes a lost message that nothing else would have followed.
void Cable::beat() {
  Lane* lane = bulk();
  if (lane && lane->sent() == watches_[1].sent_at_beat && has_room(*lane)) stage(*lane, {}, {});
  if (small().sent() == watches_[0].sent_at_beat || (lane && lane->awaited() == 0)) send_label();
  flush();
  for (std::size_t index = 0; index < lanes_.size(); ++index) {
    watches_[index].sent_at_beat = lanes_[index].sent();
  }
}

void Cable::watch_for_silence(Seconds elapsed) {
  for (std::size_t index = 0; index < lanes_.size(); ++index) {
    const Lane& lane = lanes_[index];
    Watch& watch = watches_[index];
    const bool heard = std::exchange(watch.arrived_at_tend, lane.arrived()) != lane.arrived();
    const bool peer_cannot_send = index > 0 && watch.granted == lane.arrived();
    watch.silence = heard || peer_cannot_send ? Seconds{} : watch.silence + elapsed;
    // A peer that stops just before a beat is due, and wakes just in time, keeps its cable.
    if (watch.silence > terms_.timeout + 3 * beat_interval(terms_.timeout)) {
      fail(BOLTCCL_SYMPTOM_SILENCE,
           "nothing arrived on the {} lane for {:g} s (BOLTCCL_TIMEOUT). Check that the other host "
           "is awake and the cable is seated, then restart the job",
           lane.name(), terms_.timeout.count());
    }
  }
}

bool Cable::close() {
  reap();
  for (Lane& lane : lanes_) {
    while (lane.front()) lane.pop();
  }
  stage_ = peer_stage_ == Stage::open ? Stage::closing : Stage::draining;
  if (stage_ == Stage::closing) {
    if (announced_ != stage_ || peer_is_short()) send_label();
    return false;
  }
  drain();
  return peer_stage_ == Stage::draining && std::ranges::all_of(lanes_, [](const Lane& lane) {
           return lane.credits() == 0 && lane.unfinished() == 0 && lane.awaited() == 0;
         });
}

void Cable::drain() {
  const bool has_all_filler =
      small().awaited() <= 1 && (bulk() == nullptr || bulk()->awaited() == 0);
  const bool holds_last = peer_stage_ == Stage::draining && !has_all_filler;
  for (Lane& lane : lanes_) {
    const std::int32_t held = holds_last && &lane == &small() ? 1 : 0;
    while (lane.credits() > held && lane.free_sends() > 0) stage(lane, {}, {});
  }
  flush();
}

}  // namespace boltccl::thunderbolt
