#include "engine/channel.hpp"

#include "platform/fail.hpp"

namespace boltccl::engine {
namespace {

constexpr std::size_t largest_tagged_allowance = 768 << 10;

}  // namespace

Channel::Channel(Owner& owner, int peer, std::shared_ptr<Connection> connection,
                 CommunicatorId remote_id)
    : owner_(owner),
      peer_(peer),
      connection_(std::move(connection)),
      remote_id_(remote_id),
      collective_(connection_->traits().window_bytes, 2),
      tagged_(std::min(collective_.limit(), largest_tagged_allowance), 6),
      backlog_(collective_.limit()) {}

std::optional<std::size_t> Channel::send(Allowance& allowance, Message message,
                                         std::span<const std::byte> data) {
  message.communicator = remote_id_;
  message.credit = allowance.credit();
  const std::optional<std::size_t> taken = connection_->send(message, data);
  if (taken) allowance.mark_reported();
  return taken;
}

std::size_t Channel::send_collective(const Stamp& stamp, std::span<const std::byte> data) {
  starved = true;
  const std::size_t charge = stamp.number == last_call_sent_ ? 0 : call_charge;
  if (collective_.available() < data.size() + charge) [[unlikely]] {
    connection_->poll(this);
    if (collective_.available() < data.size() + charge) return 0;
  }
  const std::optional<std::size_t> taken =
      send(collective_, {.detail = stamp.digest, .subject = stamp.number}, data);
  if (!taken) return 0;
  collective_.spend(*taken + charge);
  last_call_sent_ = stamp.number;
  starved = false;
  return *taken;
}

std::optional<std::size_t> Channel::send_tagged(Message message, std::span<const std::byte> data) {
  return send(tagged_, message, data);
}

// Also reached when a link has cut a value in two: the backlog joins it up again.
std::span<const std::byte> Channel::peek_backlog(const Stamp& stamp, std::size_t least) {
  if (!backlog_.empty()) expect(backlog_.stamp(), stamp);
  while (backlog_.front().size() < least) {
    if (!has_data_on_link(stamp) || !set_aside(least - backlog_.front().size())) return {};
  }
  return backlog_.front();
}

std::size_t Channel::read(const Stamp& stamp, std::span<std::byte> landing) {
  std::size_t bytes = 0;
  if (!backlog_.empty()) {
    bytes = std::min(landing.size(), peek_backlog(stamp, 1).size());
    std::memcpy(landing.data(), backlog_.front().data(), bytes);
    backlog_.drop(bytes);
  } else if (has_data_on_link(stamp)) {
    bytes = connection_->read(landing);
  }
  if (bytes > 0) use_collective(stamp, bytes);
  return bytes;
}

bool Channel::set_aside(std::size_t most) {
  std::span<const std::byte> data = connection_->view();
  data = data.first(std::min(data.size(), most));
  if (data.empty()) return false;
  if (!backlog_.append(stamp_in_hand(), data)) {
    fail(BOLTCCL_LINK_FAILED, "the peer sent more than its allowance");
  }
  connection_->release(data.size());
  return true;
}

}  // namespace boltccl::engine
