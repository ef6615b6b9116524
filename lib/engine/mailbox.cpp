#include "engine/mailbox.hpp"

#include <algorithm>

#include "platform/fail.hpp"

namespace boltccl::engine {
namespace {

// An opening's detail is the length above the *charge*: what the message took of the allowance.
// That is its eager bytes plus the cost of its entry, or nothing if the allowance had run out.
constexpr int charge_bits = 20;
constexpr std::size_t entry_charge = 128;
constexpr std::size_t most_spare_entries = 16;
// A send yields to other work after this much.
constexpr std::size_t burst_bytes = 256 << 10;

constexpr std::size_t eager_bytes(std::size_t charge) {
  return charge - std::min(charge, entry_charge);
}
constexpr bool needs_grant(std::size_t length, std::size_t charge) {
  return charge < length + entry_charge;
}

// A message that will need a grant anyway takes at most the first third of the allowance. So short
// ones always find a third, whatever credit is still on its way.
std::size_t charge_for(std::size_t length, const Allowance& allowance) {
  const std::size_t third = allowance.limit() / 3;
  const std::size_t whole = length + entry_charge;
  if (length <= third && whole <= allowance.available()) return whole;
  return allowance.available() - std::min(allowance.available(), 2 * third);
}

bool accepts(const ReceivePart& receive, int source, int tag) {
  return (receive.source == source || receive.source == BOLTCCL_ANY_SOURCE) &&
         (receive.tag == tag || receive.tag == BOLTCCL_ANY_TAG);
}

}  // namespace

void Mailbox::submit(SendPart& send) {
  if (ending_) return send.request->fail_part(*ending_);
  if (channels_[send.peer]->closed) return send.request->fail_part(closed_error(send.peer));
  ++pending_;
  lines_[send.peer].opening.push(send);
}

void Mailbox::submit(ReceivePart& receive) {
  const auto inbound = std::ranges::find_if(unmatched_, [&](const Inbound& candidate) {
    return accepts(receive, candidate.source, candidate.tag);
  });
  if (inbound != unmatched_.end() && (!ending_ || inbound->arrived == inbound->length)) {
    ++pending_;
    match(inbound, receive);
    settle(inbound);
  } else if (ending_) {
    receive.request->fail_part(*ending_);
  } else if (receive.source != BOLTCCL_ANY_SOURCE && channels_[receive.source]->closed) {
    receive.request->fail_part(closed_error(receive.source));
  } else {
    ++pending_;
    ++interest(receive.source);
    posted_.push(receive);
  }
}

bool Mailbox::advance() {
  for (const auto& channel : channels_) {
    Line& line = lines_[channel->peer()];
    // Credit that has not been read yet may spare this message the wait for a grant.
    if (!line.opening.empty() && !line.opening.front().number &&
        needs_grant(line.opening.front().data.size(),
                    charge_for(line.opening.front().data.size(), channel->tagged()))) {
      channel->connection().poll();
    }
    moved_ |= push(*channel, line);
    if (any_source_receives_ > 0 || line.receives > 0 || !line.ungranted.empty())
      listen(channel->connection());
  }
  return std::exchange(moved_, false);
}

// It stops once a call has ended: a look at an empty link costs a cache miss or a system call.
void Mailbox::listen(Connection& connection) const {
  const int before = pending_;
  for (int left = Connection::messages_per_poll; left > 0 && pending_ == before; --left) {
    if (!connection.poll_once()) return;
  }
}

bool Mailbox::is_waiting_for(int peer) const {
  const Line& line = lines_[peer];
  return line.receives > 0 || !line.opening.empty() || !line.ungranted.empty() ||
         !line.granted.empty() || (any_source_receives_ > 0 && peer != rank_);
}

bool Mailbox::push(Channel& channel, Line& line) {
  bool moved = false;
  while (!line.opening.empty()) {
    SendPart& send = line.opening.front();
    if (!send.number) {
      if (!open(channel, line, send)) break;
      moved = true;
    }
    moved |= stream(channel, send);
    if (send.sent < send.allowed) break;
    line.opening.pop();
    (send.needs_grant ? line.ungranted : line.leaving).push(send);
  }
  if (!line.granted.empty()) {
    SendPart& send = line.granted.front();
    moved |= stream(channel, send);
    if (send.sent == send.allowed) line.leaving.push(line.granted.pop());
  }
  if ((moved || !line.leaving.empty()) && channel.connection().flush()) {
    for (; !line.leaving.empty(); moved = true) finish(*line.leaving.pop().request);
  }
  return moved;
}

bool Mailbox::open(Channel& channel, Line& line, SendPart& send) {
  Allowance& allowance = channel.tagged();
  std::size_t charge = charge_for(send.data.size(), allowance);
  if (charge < entry_charge) charge = 0;
  const auto taken = channel.send_tagged({.detail = send.data.size() << charge_bits | charge,
                                          .subject = static_cast<std::uint32_t>(send.tag),
                                          .kind = Kind::opening},
                                         send.data.first(eager_bytes(charge)));
  if (!taken) return false;
  allowance.spend(charge);
  send.number = line.opened_here++;
  send.sent = *taken;
  send.allowed = eager_bytes(charge);
  send.needs_grant = needs_grant(send.data.size(), charge);
  return true;
}

bool Mailbox::stream(Channel& channel, SendPart& send) {
  const std::size_t start = send.sent;
  while (send.sent < send.allowed && send.sent - start < burst_bytes) {
    const auto taken = channel.send_tagged({.subject = *send.number, .kind = Kind::part},
                                           send.data.subspan(send.sent, send.allowed - send.sent));
    if (!taken) break;
    send.sent += *taken;
  }
  return send.sent > start;
}

bool Mailbox::deliver(Channel& channel, bool first_sight) {
  const Message& message = channel.connection().message();
  Line& line = lines_[channel.peer()];
  if (message.kind == Kind::grant) {
    hear_grant(line, message.subject);
    return channel.connection().discard();
  }
  if (message.kind == Kind::part) return fill(channel, message.subject);
  if (first_sight) hear_opening(channel);
  return fill(channel, line.opened_there - 1);
}

void Mailbox::hear_grant(Line& line, std::uint32_t number) {
  const auto is_it = [&](const SendPart& send) { return send.number == number; };
  SendPart* send = line.ungranted.take(is_it);
  if (send != nullptr) {
    // An empty message is now complete, even if the peer's close comes next.
    (send->sent == send->data.size() ? line.leaving : line.granted).push(*send);
  } else if (!line.opening.empty() && is_it(line.opening.front())) {
    send = &line.opening.front();
  } else {
    return;  // the send has failed meanwhile
  }
  send->allowed = send->data.size();
  send->needs_grant = false;
  moved_ = true;
}

void Mailbox::hear_opening(Channel& channel) {
  const Message& message = channel.connection().message();
  if (spare_.empty()) spare_.emplace_back();
  const auto inbound = spare_.begin();
  unmatched_.splice(unmatched_.end(), spare_, inbound);
  lines_[channel.peer()].latest = inbound;
  *inbound = {.source = channel.peer(),
              .tag = static_cast<int>(message.subject),
              .number = lines_[channel.peer()].opened_there++,
              .length = message.detail >> charge_bits,
              .charge = message.detail % (1U << charge_bits)};
  if (ReceivePart* receive = posted_.take([&](const ReceivePart& candidate) {
        return accepts(candidate, inbound->source, inbound->tag);
      })) {
    --interest(receive->source);
    match(inbound, *receive);
  } else {
    inbound->early = take_buffer(eager_bytes(inbound->charge));
  }
}

// A spare buffer serves only if it fits, or a short message could tie up a long one's memory.
std::vector<std::byte> Mailbox::take_buffer(std::size_t bytes) {
  std::vector<std::byte> buffer;
  for (auto& spare : spare_buffers_) {
    if (spare.capacity() < bytes || spare.capacity() > 2 * bytes) continue;
    buffer.swap(spare);
    break;
  }
  buffer.clear();
  buffer.reserve(bytes);
  return buffer;
}

void Mailbox::keep_buffer(std::vector<std::byte> buffer) {
  if (buffer.capacity() == 0) return;
  for (auto& spare : spare_buffers_) {
    if (spare.capacity() == 0) return spare.swap(buffer);
  }
  spare_buffers_.at(evictions_++ % spare_buffers_.size()) = std::move(buffer);
}

// Only the latest message can still be sending its eager part; all other parts follow a grant.
Mailbox::InboundList::iterator Mailbox::find(Line& line, std::uint32_t number) {
  if (line.latest && (*line.latest)->number == number) return *line.latest;
  const auto found = std::ranges::find(line.matched, number, &Inbound::number);
  if (found == line.matched.end()) fail(BOLTCCL_LINK_FAILED, "part of an unknown message arrived");
  return found;
}

bool Mailbox::fill(Channel& channel, std::uint32_t number) {
  Connection& connection = channel.connection();
  const auto found = find(lines_[channel.peer()], number);
  Inbound& inbound = *found;
  if (inbound.abandoned) return connection.discard();
  const std::size_t limit = inbound.receive ? inbound.length : eager_bytes(inbound.charge);
  if (inbound.arrived + connection.remaining() > std::min(limit, inbound.length)) {
    fail(BOLTCCL_LINK_FAILED, "a message ran past its length");
  }

  const std::size_t before = connection.remaining();
  if (!inbound.receive) inbound.early.resize(inbound.arrived + before);
  const std::span<std::byte> space = inbound.receive ? inbound.receive->space : inbound.early;
  const auto position = [&] { return inbound.arrived + before - connection.remaining(); };
  while (position() < space.size() && connection.read(space.subspan(position())) > 0) {
  }
  if (position() >= space.size()) connection.discard();
  inbound.arrived = position();
  moved_ |= connection.remaining() < before;
  if (inbound.receive) settle(found);
  return connection.remaining() == 0;
}

void Mailbox::match(InboundList::iterator inbound, ReceivePart& receive) {
  Channel& channel = *channels_[inbound->source];
  InboundList& matched = lines_[inbound->source].matched;
  matched.splice(matched.end(), unmatched_, inbound);
  inbound->receive = &receive;
  ++interest(inbound->source);
  std::copy_n(inbound->early.begin(), std::min(inbound->arrived, receive.space.size()),
              receive.space.begin());
  channel.use_tagged(inbound->charge);
  if (needs_grant(inbound->length, inbound->charge)) {
    channel.post({.subject = inbound->number, .kind = Kind::grant});
  }
}

// Completes the receive if all of the message is there.
void Mailbox::settle(InboundList::iterator inbound) {
  if (inbound->arrived < inbound->length) return;
  const ReceivePart& receive = *inbound->receive;
  --interest(inbound->source);
  receive.request->status = {inbound->source, inbound->tag,
                             std::min(inbound->length, receive.space.size())};
  if (inbound->length <= receive.space.size()) {
    finish(*receive.request);
  } else {
    const Error error = make_error(
        BOLTCCL_TRUNCATED, "rank {} sent {} bytes with tag {}, but rank {} had room for only {}",
        inbound->source, inbound->length, inbound->tag, rank_, receive.space.size());
    finish(*receive.request, &error);
  }
  Line& line = lines_[inbound->source];
  if (line.latest == inbound) line.latest.reset();
  keep_buffer(std::move(inbound->early));
  spare_.splice(spare_.begin(), line.matched, inbound);
  if (spare_.size() > most_spare_entries) spare_.pop_back();
  moved_ = true;
}

void Mailbox::fail_sends(Line& line, const Error& error) {
  for (Queue<SendPart>* queue : {&line.opening, &line.ungranted, &line.granted, &line.leaving}) {
    while (!queue->empty()) finish(*queue->pop().request, &error);
  }
}

void Mailbox::fail_receives(const Error& error, auto affected) {
  while (ReceivePart* receive = posted_.take(affected)) {
    --interest(receive->source);
    finish(*receive->request, &error);
  }
}

void Mailbox::hear_close(const Channel& channel) {
  const Error error = closed_error(channel.peer());
  Line& line = lines_[channel.peer()];
  while (!line.leaving.empty()) finish(*line.leaving.pop().request);
  fail_sends(line, error);
  fail_receives(error,
                [&](const ReceivePart& receive) { return receive.source == channel.peer(); });
}

void Mailbox::check_stall() {
  if (any_source_receives_ == 0 || channels_.size() == 1) return;
  for (const auto& channel : channels_) {
    if (channel->peer() == rank_ ? !lines_[rank_].opening.empty() : !channel->closed) return;
  }
  fail_receives(
      make_error(BOLTCCL_PEER_CLOSED,
                 "rank {} awaits a message from any source, but all other ranks have closed",
                 rank_),
      [](const ReceivePart& receive) {
        return receive.source == BOLTCCL_ANY_SOURCE && receive.request->awaited;
      });
}

void Mailbox::end(const Error& error) {
  if (!ending_) ending_ = error;
  for (Line& line : lines_) fail_sends(line, error);
  fail_receives(error, [](const ReceivePart& /*receive*/) { return true; });
  for (Line& line : lines_) {
    for (Inbound& inbound : line.matched) {
      if (std::exchange(inbound.abandoned, true)) continue;
      --interest(inbound.source);
      finish(*std::exchange(inbound.receive, nullptr)->request, &error);
    }
  }
}

void Mailbox::finish(Request& request, const Error* error) {
  --pending_;
  if (error != nullptr) return request.fail_part(*error);
  request.finish_part();
}

Error Mailbox::closed_error(int peer) const {
  return make_error(BOLTCCL_PEER_CLOSED,
                    "rank {} has closed the communicator, and rank {} still has a message to "
                    "exchange with it",
                    peer, rank_);
}

}  // namespace boltccl::engine
