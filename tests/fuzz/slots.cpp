// Where messages lie: the shared-memory ring, and Thunderbolt's slots on a simulated cable. The
// first byte chooses, and the rest is a script of sends, receives and damage, three bytes a step.
#include <deque>
#include <memory>

#include "shm/ring.hpp"
#include "sim/cluster.hpp"
#include "target.hpp"
#include "thunderbolt/striped_link.hpp"

namespace boltccl::fuzz {
namespace {

using namespace thunderbolt;

enum Medium : std::uint8_t { ring, cable, medium_count };
enum Action : std::uint8_t { send, send_bulk, receive, answer, damage, forge, close, action_count };

struct Step {
  Action action;
  std::uint8_t first;
  std::uint8_t second;

  static Step from(Input& input) {
    return {static_cast<Action>(input.below(action_count)), input.take<std::uint8_t>(),
            input.take<std::uint8_t>()};
  }
  [[nodiscard]] std::size_t number() const { return std::size_t{first} << 8 | second; }
};

// What was sent, to compare with what arrives.
class Ledger {
 public:
  struct Entry {
    Header header;
    Bytes payload;
  };

  [[nodiscard]] Entry draft(std::size_t bytes) const {
    return {{count_, bytes, 7}, Bytes(bytes, static_cast<std::byte>(count_))};
  }
  void note_sent(Entry entry) {
    ++count_;
    unread_.push_back(std::move(entry));
  }
  [[nodiscard]] std::uint32_t count() const { return count_; }

  void note_arrival(const Envelope& envelope, std::span<const std::byte> payload,
                    std::span<const std::byte> memory) {
    require(payload.size() == envelope.bytes, "a payload is as long as it claims");
    require(payload.data() >= memory.data() &&
                payload.data() + payload.size() <= memory.data() + memory.size(),
            "a payload lies in the link's memory");
    if (is_forged) return;
    require(!unread_.empty() && unread_.front().header == envelope.header &&
                std::ranges::equal(unread_.front().payload, payload),
            "what arrives is what was sent, in order");
    unread_.pop_front();
  }

  bool is_damaged = false;  // so the link may fail
  bool is_forged = false;   // so it may also deliver anything

 private:
  std::uint32_t count_ = 0;
  std::deque<Entry> unread_;
};

constexpr shm::Geometry geometry{.salt = ~0ULL, .lap_bytes = 1024, .largest_payload = 256};

std::size_t ring_start(std::size_t index) {
  return shm::Shuttles::count * geometry.largest_payload + index * shm::Ring::footprint(geometry);
}

struct RingEnd {
  RingEnd(std::byte* memory, std::uint32_t side)
      : shuttles(memory, geometry.largest_payload, side),
        writer(memory + ring_start(side), geometry, shuttles),
        reader(memory + ring_start(1 - side), geometry, shuttles) {}

  shm::Shuttles shuttles;
  shm::Writer writer;
  shm::Reader reader;
};

// Both ways, since the two rings pass their shuttles to and fro.
void play_ring(Input& input, Ledger& ledger) {
  struct alignas(platform::cache_line) Line {
    std::array<std::byte, platform::cache_line> bytes;
  };
  std::vector<Line> lines(ring_start(2) / sizeof(Line));
  const auto memory = std::as_writable_bytes(std::span(lines));
  RingEnd near(memory.data(), 0);
  RingEnd far(memory.data(), 1);
  Ledger answers;
  while (!input.empty()) {
    const Step step = Step::from(input);
    const bool goes_back = step.action == send_bulk || step.action == answer;
    Ledger& book = goes_back ? answers : ledger;
    shm::Reader& reader = (goes_back ? near : far).reader;
    if (step.action == send || step.action == send_bulk) {
      Ledger::Entry entry = book.draft(step.number() % (geometry.largest_payload + 1));
      if ((goes_back ? far : near).writer.write(entry.header, entry.payload))
        book.note_sent(std::move(entry));
    } else if (step.action == damage || step.action == forge) {
      ledger.is_damaged = ledger.is_forged = answers.is_forged = true;  // it has no checksum
      memory[step.number() % memory.size()] ^=
          step.action == damage ? std::byte{1} : std::byte{0xff};
    } else if (Envelope envelope; reader.next(envelope)) {
      book.note_arrival(envelope, reader.unread(), memory);
      if (envelope.bytes > 0) reader.release(envelope.bytes);
    }
  }
}

// Shallower than real lanes, so that short scripts wrap round them.
constexpr std::array<LaneShape, 2> shapes = {{{frame_bytes, 16, 32}, {least_bulk_slot, 4, 8}}};

// Under the technote's rules alone, since no script closes in good order.
const sim::Cluster& cluster() {
  static const auto only = [] {
    sim::Spec spec = sim::mesh(2);
    spec.profile = sim::Profile::tn3205;
    spec.unique_names = true;
    spec.delay = false;
    auto made = std::make_unique<sim::Cluster>(spec);
    made->enter();
    return made;
  }();
  return *only;
}

std::uint64_t key_of(std::size_t side, std::size_t lane) { return 10 * side + lane; }

std::vector<Cable> connected_ends() {
  static const Verbs verbs(sim::find_library());
  std::array<std::unique_ptr<Device>, 2> devices;
  std::array<std::array<abi::Qp*, 2>, 2> queue_pairs{};
  for (const int side : {0, 1}) {
    devices.at(side) =
        std::make_unique<Device>(verbs, cluster().spec().cables[0].devices.at(side),
                                 shapes[0].memory_bytes() + shapes[1].memory_bytes());
    for (abi::Qp*& each : queue_pairs.at(side)) each = devices.at(side)->create_queue_pair(32);
  }
  std::array<std::vector<Lane>, 2> lanes;
  for (const int side : {0, 1}) {
    Device& own = *devices.at(side);
    const Device& peer = *devices.at(1 - side);
    const Route route{own.addresses()[0], peer.addresses()[0], peer.port().lid,
                      own.port().active_mtu};
    for (const std::uint32_t lane : {0, 1}) {
      abi::Qp* queue_pair = queue_pairs.at(side).at(lane);
      own.connect(queue_pair, route, queue_pairs.at(1 - side).at(lane)->qp_num);
      lanes.at(side).emplace_back(own, queue_pair, lane, shapes.at(lane),
                                  own.memory().subspan(lane * shapes[0].memory_bytes()),
                                  Lane::Keys{key_of(side, lane), key_of(1 - side, lane)});
    }
  }
  std::vector<Cable> ends;
  for (const int side : {0, 1}) {
    ends.emplace_back(std::move(devices.at(side)), std::move(lanes.at(side)),
                      Cable::Terms{"the cable", true, Seconds(600)});
  }
  for (Cable& end : ends) end.open();
  return ends;
}

// The far end. It can alter a slot between staging and posting, and seal its label anew.
class Forger {
 public:
  Forger(Cable end, Ledger& ledger) : end_(std::move(end)), ledger_(ledger) {}

  void plan(const Step& edit) { edits_.push_back(edit); }

  void send(std::size_t index, std::size_t bytes) {
    end_.reap();
    for (Lane& each : end_.lanes()) {
      while (each.front() != nullptr) each.pop();
      each.post_receives(each.free_receives());
    }
    Lane& lane = end_.lanes()[index];
    if (!end_.has_room(lane)) return;
    const LaneShape& shape = lane.shape();
    const std::size_t place = shape.receives + lane.sent() % shape.sends;
    const auto slot = end_.device().memory().subspan(
        index * shapes[0].memory_bytes() + place * shape.slot_bytes, shape.slot_bytes);
    Ledger::Entry entry = ledger_.draft(bytes % (shape.payload_bytes() + 1));
    Label label{.header = entry.header, .sequence = ledger_.count(), .is_data = 1};
    label.grants = {end_.small().receives_posted(), end_.bulk()->receives_posted()};
    lane.stage(label, entry.payload, true);
    ledger_.note_sent(std::move(entry));
    for (const Step& edit : std::exchange(edits_, {})) alter(slot, edit, key_of(1, index));
    lane.post_sends();
  }

 private:
  void alter(std::span<std::byte> slot, const Step& edit, std::uint64_t key) {
    ledger_.is_damaged = true;
    slot[edit.first % (edit.action == forge ? sizeof(Label) : slot.size())] ^=
        std::byte{edit.second};
    if (edit.action != forge) return;
    ledger_.is_forged = true;
    auto& label = *reinterpret_cast<Label*>(slot.data());
    label.payload_checksum = checksum(
        slot.subspan(sizeof label)
            .first(std::min<std::size_t>(label.payload_bytes, slot.size() - sizeof label)));
    label.seal = seal_of(label, key);
  }

  Cable end_;
  Ledger& ledger_;
  std::vector<Step> edits_;
};

void play_cable(Input& input, Ledger& ledger) {
  std::vector<Cable> ends = connected_ends();
  Forger forger(std::move(ends[1]), ledger);
  ends.pop_back();
  const std::span<const std::byte> memory = ends[0].device().memory();
  StripedLink link(std::move(ends));
  bool closing = false;
  while (!input.empty()) {
    const Step step = Step::from(input);
    closing = closing || step.action == close;
    if (step.action == send || step.action == send_bulk) {
      forger.send(step.action == send ? 0 : 1, step.number());
    } else if (step.action == damage || step.action == forge) {
      forger.plan(step);
    } else if (closing) {
      if (link.close()) return;
    } else if (step.action == answer) {
      link.send({}, Bytes(step.number()));
      link.flush();
    } else if (Envelope envelope; link.next(envelope)) {
      ledger.note_arrival(envelope, link.view(), memory);
      if (envelope.bytes > 0) link.release(envelope.bytes);
    }
  }
}

Bytes script(Medium medium, const std::vector<Step>& ending) {
  const std::vector<Step> turn = {
      {send, 0, 9}, {send_bulk, 50, 1}, {receive, 0, 0}, {answer, 60, 0}, {receive, 0, 0}};
  Bytes whole = {std::byte{medium}};
  for (const auto* steps : {&turn, &turn, &turn, &ending, &turn, &turn}) {
    for (const std::byte byte : std::as_bytes(std::span(*steps))) whole.push_back(byte);
  }
  return whole;
}

}  // namespace

std::vector<Bytes> seeds() {
  std::vector<Bytes> scripts;
  for (const Medium medium : {ring, cable}) {
    scripts.push_back(script(medium, {}));
    scripts.push_back(script(medium, {{damage, 66, 1}}));
    scripts.push_back(script(medium, {{forge, offsetof(Label, payload_bytes) + 1, 0x40}}));
    scripts.push_back(script(medium, {{forge, offsetof(Label, stage), 2}, {close, 0, 0}}));
  }
  return scripts;
}

}  // namespace boltccl::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace boltccl::fuzz;
  Input input(data, size);
  Ledger ledger;
  try {
    (input.below(medium_count) == ring ? play_ring : play_cable)(input, ledger);
  } catch (const boltccl::Error& error) {
    require(ledger.is_damaged && error.code() == BOLTCCL_LINK_FAILED, error.what());
  }
  return 0;
}
