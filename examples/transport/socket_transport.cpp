// A whole transport, over a local socket. On the stream, each message is its Envelope and then its
// payload. docs/transports.md explains the interface.
#include <boltccl/transport.hpp>

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace {

using boltccl::Envelope;
using Bytes = std::span<const std::byte>;

constexpr std::size_t largest_payload = 64 << 10;

// How many bytes a call on a non-blocking socket moved.
std::size_t moved(ssize_t result) {
  if (result > 0) return static_cast<std::size_t>(result);
  if (result == 0) throw boltccl::Error(BOLTCCL_LINK_FAILED, "the peer closed the socket");
  if (errno == EAGAIN || errno == EINTR) return 0;
  throw boltccl::Error(BOLTCCL_LINK_FAILED, std::generic_category().message(errno));
}

class SocketLink final : public boltccl::Link {
 public:
  explicit SocketLink(int socket) : socket_(socket) {}
  ~SocketLink() override { ::close(socket_); }

  // Rough figures will do. They steer the choice of algorithm, and the size of its pieces.
  [[nodiscard]] boltccl::LinkTraits traits() const override {
    return {.latency = 2e-6,
            .rate = 5e9,
            .cpu_per_message = 1e-6,
            .piece_bytes = largest_payload,
            .window_bytes = 8 * largest_payload};
  }

  // The payload is the caller's again once this returns, so it is copied.
  std::optional<std::size_t> send(const boltccl::Header& header, Bytes payload) override {
    if (!flush()) return std::nullopt;
    payload = payload.first(std::min(payload.size(), largest_payload));
    const Envelope envelope{header, payload.size()};
    std::memcpy(outbox_.data(), &envelope, sizeof envelope);
    std::ranges::copy(payload, outbox_.begin() + sizeof envelope);
    unsent_ = Bytes(outbox_).first(sizeof envelope + payload.size());
    return payload.size();
  }

  bool flush() override {
    if (unsent_.empty()) return true;
    unsent_ = unsent_.subspan(moved(::send(socket_, unsent_.data(), unsent_.size(), MSG_NOSIGNAL)));
    return unsent_.empty();
  }

  // Takes in one whole message, which may need several calls.
  bool next(Envelope& envelope) override {
    if (!fill_inbox(sizeof envelope)) return false;
    std::memcpy(&envelope, inbox_.data(), sizeof envelope);
    if (envelope.bytes > largest_payload) {
      throw boltccl::Error(BOLTCCL_LINK_FAILED, "the stream is damaged");
    }
    if (!fill_inbox(sizeof envelope + envelope.bytes)) return false;
    unreleased_ = Bytes(inbox_).subspan(sizeof envelope, envelope.bytes);
    filled_ = 0;
    return true;
  }

  Bytes view() override { return unreleased_; }
  void release(std::size_t bytes) override { unreleased_ = unreleased_.subspan(bytes); }
  int arm() override { return socket_; }

 private:
  bool fill_inbox(std::size_t bytes) {
    if (filled_ < bytes) filled_ += moved(::recv(socket_, &inbox_[filled_], bytes - filled_, 0));
    return filled_ >= bytes;
  }

  int socket_;
  std::array<std::byte, sizeof(Envelope) + largest_payload> outbox_{};
  std::array<std::byte, sizeof(Envelope) + largest_payload> inbox_{};
  std::size_t filled_ = 0;
  Bytes unsent_;
  Bytes unreleased_;
};

class SocketTransport final : public boltccl::Transport {
 public:
  // A transport with addresses of its own would swap them with pairing.exchange().
  std::unique_ptr<boltccl::Link> connect(boltccl::Pairing& pairing) override {
    return std::make_unique<SocketLink>(pairing.open_socket(boltccl::Pairing::Socket::local));
  }
};

}  // namespace

boltccl::Transport* boltccl_make_transport_v1() { return new SocketTransport; }
