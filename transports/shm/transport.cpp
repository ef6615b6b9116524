#include "shm/transport.hpp"

#include <array>
#include <random>

#include "platform/socket.hpp"
#include "shm/ring.hpp"

namespace boltccl::shm {
namespace {

// The shuttles and a piece's input and output stay within the smallest L2 cache of current cores,
// 1 MiB.
constexpr std::size_t piece_bytes = 128 << 10;
constexpr std::size_t lap_bytes = 4 * piece_bytes;
// Pairs grow as the square of the ranks, so those of a large job get their pages as they need them.
constexpr int ranks_to_prepare = 8;

Geometry choose_geometry() {
  std::random_device random;
  // The top bit keeps every stamp unlike fresh, zeroed memory.
  const std::uint64_t salt = std::uint64_t{random()} << 32 | random() | std::uint64_t{1} << 63;
  return {.salt = salt, .lap_bytes = lap_bytes, .largest_payload = piece_bytes};
}

// The shuttles come first, and then the rings.
std::size_t ring_offset(const Geometry& geometry, std::size_t ring) {
  return Shuttles::count * geometry.largest_payload + ring * Ring::footprint(geometry);
}

class ShmLink final : public Link {
 public:
  ShmLink(platform::Mapping memory, const Geometry& geometry, std::uint32_t outgoing_ring,
          std::uint32_t incoming_ring, platform::Socket doorbell)
      : memory_(std::move(memory)),
        shuttles_(memory_.data(), geometry.largest_payload, outgoing_ring),
        writer_(memory_.data() + ring_offset(geometry, outgoing_ring), geometry, shuttles_),
        reader_(memory_.data() + ring_offset(geometry, incoming_ring), geometry, shuttles_),
        doorbell_(std::move(doorbell)) {}

  [[nodiscard]] LinkTraits traits() const override { return nominal_traits(); }

  std::optional<std::size_t> send(const Header& header,
                                  std::span<const std::byte> payload) override {
    return writer_.write(header, payload);
  }

  // No fence orders this load after the message: a wake-up that is missed costs one short sleep.
  bool flush() override {
    if (writer_.reader_asleep().load(std::memory_order_relaxed)) [[unlikely]]
      wake_peer();
    return true;
  }

  bool next(Envelope& envelope) override { return reader_.next(envelope); }
  std::span<const std::byte> view() override { return reader_.unread(); }
  void release(std::size_t bytes) override { reader_.release(bytes); }

  int arm() override {
    std::array<std::byte, 64> old_rings{};
    use_doorbell([&] { return doorbell_.receive(old_rings); });
    reader_.reader_asleep().store(true);
    return doorbell_.get();
  }

 private:
  // Only for a new message or new room: two idle ends would otherwise keep each other awake.
  [[gnu::noinline]] void wake_peer() {
    const std::uint64_t progress = writer_.position() + reader_.position();
    if (std::exchange(announced_, progress) == progress) return;
    writer_.reader_asleep().store(false, std::memory_order_relaxed);
    use_doorbell([&] { doorbell_.send(std::array{std::byte{}}); });
  }

  // The peer may have gone while its messages are still in the ring; that is no fault of the link.
  void use_doorbell(auto use) {
    try {
      if (doorbell_) use();
    } catch (const Error&) {
      doorbell_ = {};
    }
  }

  platform::Mapping memory_;
  Shuttles shuttles_;
  Writer writer_;
  Reader reader_;
  platform::Socket doorbell_;
  std::uint64_t announced_ = 0;
};

class ShmTransport final : public Transport {
 public:
  std::unique_ptr<Link> connect(Pairing& pairing) override {
    platform::Socket socket(platform::Descriptor(pairing.open_socket(Pairing::Socket::local)));
    const auto deadline = deadline_after(pairing.timeout());
    const bool creates = pairing.self().rank < pairing.peer().rank;
    Geometry geometry = choose_geometry();
    const std::span salt(&geometry.salt, 1);
    platform::Descriptor shared;
    if (creates) {
      shared = platform::make_shared_memory(ring_offset(geometry, 2));
      socket.send_descriptor(shared);
      socket.send_all(std::as_bytes(salt), deadline);
    } else {
      shared = socket.receive_descriptor(deadline);
      socket.receive_all(std::as_writable_bytes(salt), deadline);
    }
    platform::Mapping memory(shared, ring_offset(geometry, 2));
    if (std::max(pairing.self().rank, pairing.peer().rank) < ranks_to_prepare) memory.fault_in();
    return std::make_unique<ShmLink>(std::move(memory), geometry, creates ? 0 : 1, creates ? 1 : 0,
                                     std::move(socket));
  }
};

}  // namespace

LinkTraits nominal_traits() {
  return {.latency = 2e-7,
          .rate = 1e12,
          .cpu_per_message = 5e-8,
          .cpu_per_byte = 4e-11,
          .piece_bytes = piece_bytes,
          .window_bytes = 2 * lap_bytes};
}

std::unique_ptr<Transport> make_transport() { return std::make_unique<ShmTransport>(); }

std::unique_ptr<Link> make_loopback() {
  const Geometry geometry = choose_geometry();
  return std::make_unique<ShmLink>(platform::Mapping(ring_offset(geometry, 1)), geometry, 0, 0,
                                   platform::Socket());
}

}  // namespace boltccl::shm
