#include "command/launch/channel.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "platform/waiting.hpp"

namespace boltccl::command {
namespace {

// Opens each direction. What a login script printed before it is dropped.
constexpr std::string_view channel_marker = "\n\001boltccl channel\001\n";
constexpr std::size_t chunk_bytes = std::size_t{64} << 10;
constexpr int window_chunks = 8;
constexpr std::uint32_t longest_message = std::uint32_t{4} << 20;

struct Header {
  std::uint32_t kind;
  std::int32_t number;
  std::uint32_t length;
};

// These two return false once the other end of the descriptor has gone.
bool read_some(const platform::Descriptor& from, std::string& text) {
  std::array<char, chunk_bytes> chunk;
  const ssize_t length = ::read(from.get(), chunk.data(), chunk.size());
  if (length > 0) text.append(chunk.data(), static_cast<std::size_t>(length));
  return length > 0 || (length < 0 && (errno == EAGAIN || errno == EINTR));
}

bool write_some(const platform::Descriptor& to, std::string& text) {
  const ssize_t length = ::write(to.get(), text.data(), text.size());
  if (length > 0) text.erase(0, static_cast<std::size_t>(length));
  return length >= 0 || errno == EAGAIN || errno == EINTR;
}

}  // namespace

Channel::Channel(platform::Descriptor from, platform::Descriptor to)
    : from_(std::move(from)), to_(std::move(to)), outgoing_(channel_marker) {
  platform::make_nonblocking(from_);
  platform::make_nonblocking(to_);
}

void Channel::send(Message::Kind kind, int number, std::string_view text) {
  if (!to_) return;
  const Header header{static_cast<std::uint32_t>(kind), number,
                      static_cast<std::uint32_t>(text.size())};
  outgoing_.append(reinterpret_cast<const char*>(&header), sizeof header).append(text);
  flush();
}

// A source may be shared with other programs, so it stays as blocking as it was.
void Channel::carry_from(int stream, platform::Descriptor source) {
  streams_.at(stream).source = std::move(source);
}

void Channel::carry_to(int stream, platform::Descriptor sink) {
  platform::make_nonblocking(sink);
  streams_.at(stream).sink = std::move(sink);
  deliver(stream, streams_.at(stream));
}

void Channel::watch(Watched& watched) const {
  watched.push_back({from_.get(), POLLIN, 0});
  if (!outgoing_.empty()) watched.push_back({to_.get(), POLLOUT, 0});
  for (const Stream& stream : streams_) {
    if (stream.in_flight < window_chunks) watched.push_back({stream.source.get(), POLLIN, 0});
    if (!stream.arrived.empty()) watched.push_back({stream.sink.get(), POLLOUT, 0});
  }
}

std::vector<Message> Channel::advance() {
  std::vector<Message> messages;
  receive();
  unpack(messages);
  for (int number = 0; number < std::ssize(streams_); ++number) {
    draw(number, streams_[number]);
    deliver(number, streams_[number]);
  }
  if (Clock::now() - last_beat_ >= tick) {
    last_beat_ = Clock::now();
    send(Message::Kind::beat);
  }
  flush();
  return messages;
}

void Channel::hang_up() {
  from_ = {};
  to_ = {};
  for (int number = 0; number < std::ssize(streams_); ++number) {
    streams_[number].source = {};
    deliver(number, streams_[number]);
  }
}

void Channel::flush() {
  if (to_ && !outgoing_.empty() && !write_some(to_, outgoing_)) to_ = {};
}

void Channel::receive() {
  while (from_ && incoming_.size() < 2 * longest_message && is_ready(from_.get())) {
    if (!read_some(from_, incoming_)) from_ = {};
  }
}

void Channel::skip_to_marker() {
  const std::size_t start = incoming_.find(channel_marker);
  is_in_step_ = start != std::string::npos;
  if (is_in_step_) {
    incoming_.erase(0, start + channel_marker.size());
  } else if (incoming_.size() > channel_marker.size()) {
    incoming_.erase(0, incoming_.size() - channel_marker.size());
  }
}

void Channel::unpack(std::vector<Message>& messages) {
  if (!is_in_step_) skip_to_marker();
  std::string_view rest = incoming_;
  while (is_in_step_ && rest.size() >= sizeof(Header)) {
    Header header{};
    std::memcpy(&header, rest.data(), sizeof header);
    if (header.length > longest_message) return hang_up();
    if (rest.size() < sizeof header + header.length) break;
    last_heard_ = Clock::now();
    accept({static_cast<Message::Kind>(header.kind), header.number,
            std::string(rest.substr(sizeof header, header.length))},
           messages);
    rest.remove_prefix(sizeof header + header.length);
  }
  incoming_.erase(0, incoming_.size() - rest.size());
}

void Channel::accept(Message message, std::vector<Message>& messages) {
  if (message.kind == Message::Kind::taken) {
    --streams_.at(message.number).in_flight;
  } else if (message.kind == Message::Kind::data) {
    Stream& stream = streams_.at(message.number);
    stream.has_ended = message.text.empty();
    if (!stream.has_ended) stream.arrived.push_back(std::move(message.text));
  } else if (message.kind != Message::Kind::beat) {
    messages.push_back(std::move(message));
  }
}

void Channel::draw(int number, Stream& stream) {
  while (stream.source && stream.in_flight < window_chunks && is_ready(stream.source.get())) {
    std::string chunk;
    if (!read_some(stream.source, chunk)) {
      stream.source = {};
    } else if (chunk.empty()) {
      return;
    }
    send(Message::Kind::data, number, chunk);
    ++stream.in_flight;
  }
}

void Channel::deliver(int number, Stream& stream) {
  while (stream.sink && !stream.arrived.empty()) {
    if (!write_some(stream.sink, stream.arrived.front())) stream.sink = {};
    if (!stream.arrived.front().empty()) return;
    stream.arrived.erase(stream.arrived.begin());
    send(Message::Kind::taken, number);
  }
  if (stream.has_ended || !from_) stream.sink = {};
}

}  // namespace boltccl::command
