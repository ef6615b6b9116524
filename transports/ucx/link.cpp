// Each message goes from a slot of the sender's into a slot that the receiver has already posted,
// and is read there. The sender uses only slots that it has been granted, so UCX never has to
// buffer a message. Grants ride in the tags of return traffic, or else in empty *notices*.
#include "ucx/link.hpp"

#include <thread>

#include "platform/clock.hpp"
#include "platform/fail.hpp"
#include "platform/memory.hpp"
#include "ucx/request.hpp"

namespace boltccl::ucx {
namespace {

constexpr std::uint32_t slots = 32;  // each way
constexpr std::size_t slot_payload = 64 << 10;
// Up to here a message goes at once. Above, UCX may choose to have the receiver fetch it.
constexpr std::size_t eager_payload = 16 << 10;

// A tag holds, from the top: the receiver's number for the link, two flags, and the total granted.
constexpr int number_shift = 34;
constexpr ucp_tag_t notice_flag = ucp_tag_t{1} << 33;
constexpr ucp_tag_t farewell_flag = ucp_tag_t{1} << 32;
constexpr ucp_tag_t matched_bits = ~(notice_flag - 1);

// The header lies right before the payload, which starts on a cache line.
struct alignas(128) Slot {
  std::array<std::byte, 128 - sizeof(Header)> unused;
  Header header;
  std::array<std::byte, slot_payload> payload;
};

// All that UCX may write to or read from while the link's requests last.
struct Shared {
  platform::Mapping memory{2 * sizeof(Slot) * slots};
  ucs_status_t peer_status = UCS_OK;

  [[nodiscard]] Slot& outgoing(std::uint32_t count) const { return slot(count % slots); }
  [[nodiscard]] Slot& incoming(std::uint32_t count) const { return slot(slots + count % slots); }
  [[nodiscard]] Slot& slot(std::size_t index) const {
    return reinterpret_cast<Slot*>(memory.data())[index];
  }
};

class UcxLink final : public Link {
 public:
  UcxLink(Worker& worker, std::uint32_t number)
      : worker_(worker), own_tag_(ucp_tag_t{number} << number_shift) {}

  // NOLINTNEXTLINE(bugprone-exception-escape): it only locks a mutex and keeps a pointer
  ~UcxLink() override {
    const auto lock = worker_.lock();
    if (endpoint_ != nullptr) close_endpoint(UCP_EP_CLOSE_FLAG_FORCE);
    for (Request& receive : receives_) cancel(receive);
    cancel(notice_in_);
    if (!closed_) worker_.keep(shared_);
    // Requests too may be freed only under the lock.
    receives_ = {};
    sends_ = {};
    notice_in_ = {};
    notice_out_ = {};
    closing_ = {};
  }

  void connect(Pairing& pairing) {
    auto lock = worker_.lock();
    const std::vector<std::byte> own_address = worker_.address();
    lock.unlock();
    const std::vector<std::byte> address = pairing.exchange(own_address);
    const std::vector<std::byte> tag = pairing.exchange(std::as_bytes(std::span(&own_tag_, 1)));
    if (tag.size() != sizeof peer_tag_) fail(BOLTCCL_MISMATCH, "the peer's ucx plug-in differs");
    std::memcpy(&peer_tag_, tag.data(), sizeof peer_tag_);

    lock.lock();
    open_endpoint(address);
    await_notice();
    while (posted_ < slots) post_receive();
    lock.unlock();
    pairing.exchange({});  // throws at once if the peer got no endpoint
    greet(pairing);
    lock.lock();
    lanes_ = lanes_of(endpoint_);
    pairing.log(fmt::format("UCX reaches rank {} by {}", pairing.peer().rank, lanes_));
  }

  [[nodiscard]] LinkTraits traits() const override { return nominal_traits(); }
  [[nodiscard]] std::string ends() const override { return lanes_; }

  std::optional<std::size_t> send(const Header& header,
                                  std::span<const std::byte> payload) override {
    const auto lock = worker_.lock();
    if (!has_room()) {
      poll();
      check_endpoint();
      if (!has_room()) return std::nullopt;
    }
    payload = payload.first(std::min(payload.size(), slot_payload));
    Slot& slot = shared_->outgoing(sent_);
    slot.header = header;
    std::ranges::copy(payload, slot.payload.begin());
    transmit(sends_[sent_++ % slots], &slot.header, sizeof header + payload.size(), 0);
    return payload.size();
  }

  bool flush() override {
    if (gone_ == sent_) return true;
    const auto lock = worker_.lock();
    if (all_gone()) return true;
    poll();
    return all_gone();
  }

  bool next(Envelope& envelope) override {
    if (begun_ == arrived_) {
      const auto lock = worker_.lock();
      poll();
      if (begun_ == arrived_) {
        check_endpoint();
        return false;
      }
    }
    const Slot& slot = shared_->incoming(begun_);
    envelope = {slot.header, lengths_[begun_++ % slots]};
    unreleased_ = std::span(slot.payload).first(envelope.bytes);
    if (unreleased_.empty()) finish_message();
    return true;
  }

  std::span<const std::byte> view() override { return unreleased_; }

  void release(std::size_t bytes) override {
    unreleased_ = unreleased_.subspan(bytes);
    if (unreleased_.empty()) finish_message();
  }

  void tend(Clock::time_point /*now*/) override {
    const auto lock = worker_.lock();
    poll();
  }

  int arm() override {
    const auto lock = worker_.lock();
    return worker_.arm();
  }

  // An endpoint that closes looks like a failure to its peer, so each end awaits the other's
  // farewell, and a failure from then on is no news.
  bool close() override {
    const auto lock = worker_.lock();
    worker_.progress();
    if (endpoint_ != nullptr) {
      const bool peer_gone = shared_->peer_status != UCS_OK;
      if (!peer_gone && !exchange_farewells()) return false;
      close_endpoint(peer_gone ? UCP_EP_CLOSE_FLAG_FORCE : 0);
    }
    closed_ = closing_.status() != UCS_INPROGRESS;
    return closed_;
  }

 private:
  void open_endpoint(std::span<const std::byte> address) {
    ucp_ep_params_t params{};
    params.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                        UCP_EP_PARAM_FIELD_ERR_HANDLER;
    params.address = reinterpret_cast<const ucp_address_t*>(address.data());
    params.err_mode = UCP_ERR_HANDLING_MODE_PEER;
    params.err_handler = {[](void* shared, ucp_ep_h /*endpoint*/, ucs_status_t status) {
                            static_cast<Shared*>(shared)->peer_status = status;
                          },
                          shared_.get()};
    check(ucp_ep_create(worker_.get(), &params, &endpoint_), "reach the peer");
  }

  void close_endpoint(std::uint32_t flags) {
    ucp_request_param_t params{};
    params.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS;
    params.flags = flags;
    void* const result = ucp_ep_close_nbx(std::exchange(endpoint_, nullptr), &params);
    if (!UCS_PTR_IS_ERR(result)) closing_.start(result, "close");
  }

  // The first grant each way completes UCX's own handshake, and proves the path.
  void greet(Pairing& pairing) {
    const Clock::time_point deadline = deadline_after(pairing.timeout());
    for (;; std::this_thread::yield()) {
      pairing.check_peer();
      const auto lock = worker_.lock();
      poll();
      check_endpoint();
      if (allowed_ > 0 && notice_out_.sent()) return;
      if (Clock::now() > deadline) check(UCS_ERR_TIMED_OUT, "hear the peer (see UCX_NET_DEVICES)");
    }
  }

  void transmit(Request& request, const void* data, std::size_t bytes, ucp_tag_t flags) {
    ucp_request_param_t params{};
    if (bytes <= sizeof(Header) + eager_payload) params.op_attr_mask = UCP_OP_ATTR_FLAG_FAST_CMPL;
    granted_ = posted_;
    request.start(ucp_tag_send_nbx(endpoint_, data, bytes, peer_tag_ | flags | granted_, &params),
                  "send");
  }

  void expect(Request& request, void* data, std::size_t bytes, ucp_tag_t flags) {
    ucp_request_param_t params{};
    params.op_attr_mask = UCP_OP_ATTR_FLAG_NO_IMM_CMPL;
    request.start(
        ucp_tag_recv_nbx(worker_.get(), data, bytes, own_tag_ | flags, matched_bits, &params),
        "receive");
  }

  void cancel(const Request& request) {
    if (request.status() == UCS_INPROGRESS) ucp_request_cancel(worker_.get(), request.get());
  }

  void await_notice() { expect(notice_in_, nullptr, 0, notice_flag); }

  void post_receive() {
    expect(receives_[posted_ % slots], &shared_->incoming(posted_).header,
           sizeof(Header) + slot_payload, 0);
    ++posted_;
  }

  void finish_message() {
    const auto lock = worker_.lock();
    post_receive();
    grant_if_overdue();
  }

  void grant_if_overdue() {
    if (posted_ - granted_ < slots / 4 || shared_->peer_status != UCS_OK) return;
    if (notice_out_.sent()) transmit(notice_out_, nullptr, 0, notice_flag);
  }

  // Notices and messages may pass each other, and the counts wrap.
  void accept(ucp_tag_t tag) {
    const auto total = static_cast<std::uint32_t>(tag);
    if (static_cast<std::int32_t>(total - allowed_) > 0) allowed_ = total;
    heard_farewell_ = heard_farewell_ || (tag & farewell_flag) != 0;
  }

  void poll() {
    worker_.progress();
    for (; arrived_ != posted_; ++arrived_) {
      const auto message = receives_[arrived_ % slots].received();
      if (!message) break;
      if (message->length < sizeof(Header)) fail(BOLTCCL_LINK_FAILED, "a message has no header");
      lengths_[arrived_ % slots] = message->length - sizeof(Header);
      accept(message->sender_tag);
    }
    while (const auto notice = notice_in_.received()) {
      accept(notice->sender_tag);
      await_notice();
    }
    grant_if_overdue();
  }

  void check_endpoint() const { check(shared_->peer_status, "reach the peer"); }

  bool all_gone() {
    while (gone_ != sent_ && sends_[gone_ % slots].sent()) ++gone_;
    return gone_ == sent_;
  }

  bool has_room() { return sent_ != allowed_ && (all_gone() || sent_ - gone_ < slots); }

  bool exchange_farewells() {
    poll();
    if (!said_farewell_ && all_gone() && notice_out_.sent()) {
      transmit(notice_out_, nullptr, 0, notice_flag | farewell_flag);
      said_farewell_ = true;
    }
    return said_farewell_ && heard_farewell_;
  }

  Worker& worker_;
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  ucp_ep_h endpoint_ = nullptr;
  std::string lanes_;
  ucp_tag_t own_tag_;
  ucp_tag_t peer_tag_ = 0;

  // Running totals of messages, each no further on than the next.
  std::uint32_t gone_ = 0;
  std::uint32_t sent_ = 0;
  std::uint32_t allowed_ = 0;
  std::array<Request, slots> sends_;

  std::uint32_t begun_ = 0;
  std::uint32_t arrived_ = 0;
  std::uint32_t granted_ = 0;
  std::uint32_t posted_ = 0;
  std::array<Request, slots> receives_;
  std::array<std::size_t, slots> lengths_{};
  std::span<const std::byte> unreleased_;

  Request notice_in_;
  Request notice_out_;
  Request closing_;
  bool said_farewell_ = false;
  bool heard_farewell_ = false;
  bool closed_ = false;
};

}  // namespace

// Those of 100 Gbit/s InfiniBand. UCX's own estimates can differ between the two ends.
LinkTraits nominal_traits() {
  return {.latency = 1.5e-6,
          .rate = 12e9,
          .cpu_per_message = 2e-7,
          .cpu_per_byte = 5e-11,
          .piece_bytes = slot_payload,
          .window_bytes = slots / 2 * slot_payload};
}

std::unique_ptr<Link> open_link(Worker& worker, std::uint32_t number, Pairing& pairing) {
  auto link = std::make_unique<UcxLink>(worker, number);
  link->connect(pairing);
  return link;
}

}  // namespace boltccl::ucx
