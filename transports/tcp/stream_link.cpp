// On the stream, each message is its Envelope followed by its payload.
#include "tcp/stream_link.hpp"

#include <cstring>

#include "platform/fail.hpp"
#include "platform/memory.hpp"
#include "platform/outage.hpp"

namespace boltccl::tcp {
namespace {

// Up to here a copy is cheaper than a second system call, or than a gathering one.
constexpr std::size_t read_ahead = 32 << 10;
constexpr std::size_t joined_payload = 2 << 10;

// Bytes on their way to or from the socket.
class Staging {
 public:
  [[nodiscard]] std::span<const std::byte> held() const {
    return {memory_.data() + begin_, end_ - begin_};
  }
  [[nodiscard]] bool empty() const { return begin_ == end_; }
  void drop(std::size_t bytes) { begin_ += bytes; }

  void append(std::span<const std::byte> bytes) {
    std::ranges::copy(bytes, room(bytes.size()).begin());
    end_ += bytes.size();
  }
  void receive(const platform::Socket& socket, std::size_t most) {
    const std::size_t bytes = socket.receive(room(most));
    end_ += bytes;
  }

 private:
  // Only ever asked while at most an envelope is held, so the move is short.
  std::span<std::byte> room(std::size_t bytes) {
    std::memmove(memory_.data(), memory_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
    return {memory_.data() + end_, bytes};
  }

  platform::Mapping memory_{largest_payload + 2 * sizeof(Envelope)};
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

std::string name_ends(const platform::Socket& socket) {
  const std::string own = socket.own_address().text();
  const std::string peer = socket.peer_address().text();
  return std::min(own, peer) + " to " + std::max(own, peer);
}

class StreamLink final : public Link {
 public:
  StreamLink(platform::Socket socket, const LinkTraits& traits)
      : socket_(std::move(socket)), traits_(traits) {}

  [[nodiscard]] LinkTraits traits() const override { return traits_; }

  [[nodiscard]] std::string ends() const override { return ends_; }

  std::optional<std::size_t> send(const Header& header,
                                  std::span<const std::byte> payload) override {
    if (!flush()) return std::nullopt;
    payload = payload.first(std::min(payload.size(), largest_payload));
    const Envelope envelope{header, payload.size()};
    const auto head = std::as_bytes(std::span(&envelope, 1));
    // What the socket does not take now is copied, so that the caller's buffer is free at once.
    const std::size_t sent =
        payload.size() <= joined_payload ? 0 : as_link([&] { return socket_.send(head, payload); });
    const std::size_t sent_of_head = std::min(sent, head.size());
    unsent_.append(head.subspan(sent_of_head));
    unsent_.append(payload.subspan(sent - sent_of_head));
    return payload.size();
  }

  bool flush() override {
    if (!unsent_.empty()) unsent_.drop(as_link([&] { return socket_.send(unsent_.held()); }));
    return unsent_.empty();
  }

  bool next(Envelope& envelope) override {
    if (received_.held().size() < sizeof envelope) receive(sizeof envelope + read_ahead);
    if (received_.held().size() < sizeof envelope) return false;
    std::memcpy(&envelope, received_.held().data(), sizeof envelope);
    received_.drop(sizeof envelope);
    if (envelope.bytes > largest_payload) {
      fail(BOLTCCL_LINK_FAILED, "the stream is damaged: a message claims {} bytes", envelope.bytes);
    }
    unreleased_ = envelope.bytes;
    return true;
  }

  std::span<const std::byte> view() override {
    if (received_.empty() && unreleased_ > 0) receive(unreleased_ + sizeof(Envelope));
    return received_.held().first(std::min(received_.held().size(), unreleased_));
  }

  void release(std::size_t bytes) override {
    received_.drop(bytes);
    unreleased_ -= bytes;
  }

  std::size_t read(std::span<std::byte> landing) override {
    if (!received_.empty()) return Link::read(landing);
    const std::size_t bytes = as_link([&] { return socket_.receive(landing); });
    unreleased_ -= bytes;
    return bytes;
  }

  int arm() override { return socket_.get(); }

  Clock::time_point excuse(Clock::time_point heard, Seconds beat) override {
    return outages_.excuse(heard, beat);
  }

 private:
  void receive(std::size_t most) {
    as_link([&] { received_.receive(socket_, most); });
  }

  template <class Call>
  static std::invoke_result_t<Call> as_link(Call call) {
    try {
      return call();
    } catch (const Error& error) {
      throw Error(BOLTCCL_LINK_FAILED, error.what());
    }
  }

  platform::Socket socket_;
  LinkTraits traits_;
  std::string ends_ = name_ends(socket_);
  platform::OutageWatch outages_{socket_};
  Staging unsent_;
  Staging received_;
  std::size_t unreleased_ = 0;
};

}  // namespace

std::unique_ptr<Link> make_stream_link(platform::Socket socket, const LinkTraits& traits) {
  return std::make_unique<StreamLink>(std::move(socket), traits);
}

}  // namespace boltccl::tcp
