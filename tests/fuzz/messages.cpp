// Rank 0 of 3 makes calls while its peers say anything at all: rank 1 through a scripted link, and
// rank 2 through the TCP transport's framing. Each call's buffers are exact, and are freed as soon
// as it is done, so a sanitizer sees any stray access.
#include <deque>
#include <list>

#include "engine/communicator.hpp"
#include "engine/digest.hpp"
#include "sockets.hpp"
#include "target.hpp"
#include "tcp/stream_link.hpp"

namespace boltccl::fuzz {
namespace {

using collectives::Collective;
using engine::Kind;
using engine::Message;

constexpr int ranks = 3;
constexpr engine::CommunicatorId own_id = 1;
constexpr LinkTraits traits{
    .latency = 1e-6, .rate = 1e9, .piece_bytes = 256, .window_bytes = 4 << 10};

enum Move : std::uint8_t {
  collective,
  send,
  receive,
  message,      // with the right sequence number, and fields near to sound ones
  raw_message,  // any header
  raw_stream,
  notice,
  raw_notice,
  advance,
  attend,
  move_count
};

// Delivers payloads in fragments, and swallows what is sent.
class ScriptedLink final : public Link {
 public:
  void script(const Envelope& envelope) { coming_.push_back(envelope); }

  [[nodiscard]] LinkTraits traits() const override { return fuzz::traits; }
  std::optional<std::size_t> send(const Header& /*header*/,
                                  std::span<const std::byte> payload) override {
    sent_.assign(payload.begin(), payload.end());
    return payload.size();
  }
  bool next(Envelope& envelope) override {
    require(left_ == 0, "a payload is released before the next message begins");
    if (coming_.empty()) return false;
    envelope = coming_.front();
    coming_.pop_front();
    left_ = envelope.bytes;
    return true;
  }
  std::span<const std::byte> view() override {
    fragment_ = Bytes(std::min<std::size_t>(left_, 101));
    return fragment_;
  }
  void release(std::size_t bytes) override {
    require(bytes > 0 && bytes <= std::min(left_, fragment_.size()), "only what was seen goes");
    left_ -= bytes;
  }

 private:
  std::deque<Envelope> coming_;
  std::size_t left_ = 0;
  Bytes fragment_;
  Bytes sent_;
};

struct PendingCall {
  engine::Request request;
  Bytes input;
  Bytes output;
  engine::CollectivePart collective;
  engine::SendPart send;
  engine::ReceivePart receive;
};

control::Plane& plane() {
  static control::Plane only(1, {});
  static const bool watching = (only.watch(2, Seconds(1e8)), only.watch(3, Seconds(1e8)), true);
  static_cast<void>(watching);
  return only;
}

class Rank {
 public:
  explicit Rank(Input& input) : input_(input), communicator_(make_group(), plane()) {}

  void play() {
    switch (input_.below(move_count)) {
      case collective: return start_collective();
      case send: return start_tagged(add_call().send);
      case receive: return start_tagged(add_call().receive);
      case message: return script_message();
      case raw_message: return script_->script({input_.take<Header>(), length()});
      case raw_stream: return write_stream(input_.bytes(input_.below(256)));
      case notice: return hear_notice();
      case raw_notice: return decode_notice();
      case advance:
        while (communicator_.advance()) {
        }
        return;
      default:
        for (const auto& member : communicator_.group().members) member.connection->drain();
        communicator_.check_stall(now_ += std::chrono::milliseconds(300));
    }
  }

  void free_what_is_done() {
    calls_.remove_if([](const PendingCall& call) { return call.request.done(); });
  }

  void finish() {
    require(!communicator_.report().empty(), "there is a report in any state");
    communicator_.close(Kind::closed);
    free_what_is_done();
    require(calls_.empty(), "closing ends every call");
  }

 private:
  engine::Group make_group() {
    auto scripted = std::make_unique<ScriptedLink>();
    script_ = scripted.get();
    std::array<std::unique_ptr<Link>, ranks> links = {
        std::make_unique<ScriptedLink>(), std::move(scripted),
        tcp::make_stream_link(std::move(sockets_[0]), traits)};
    engine::Group group;
    for (std::unique_ptr<Link>& link : links) {
      const control::NodeId node = group.members.size() + 1;
      group.members.push_back(
          {node, own_id, "host",
           std::make_shared<engine::Connection>(node, "fuzz", nullptr, std::move(link))});
    }
    group.pairs.assign(ranks * ranks, {"fuzz", traits});
    return group;
  }

  // Mostly short, so that the lengths of calls and messages often agree.
  std::size_t length() {
    const std::size_t code = input_.below(256);
    return code < 128 ? code : (code - 128) * 64;
  }

  PendingCall& add_call() {
    PendingCall& call = calls_.emplace_back();
    call.request.begin(1);
    call.collective.request = call.send.request = call.receive.request = &call.request;
    return call;
  }

  void start_collective() {
    PendingCall& pending = add_call();
    engine::CollectivePart& part = pending.collective;
    const auto kind = static_cast<Collective>(input_.below(collectives::collective_names.size()));
    const auto is = [&](auto... kinds) { return ((kind == kinds) || ...); };
    using enum Collective;
    const std::size_t bytes = length() / 4 * (is(barrier) ? 0 : 4);
    const int root = input_.below(ranks);
    const bool reduces = is(all_reduce, reduce, reduce_scatter);
    part.call = {kind, bytes, reduces ? 4U : 1U, is(reduce, broadcast, gather, scatter) ? root : 0};
    pending.input.resize(is(reduce_scatter, all_to_all, scatter) ? ranks * bytes : bytes);
    pending.output.resize(is(all_gather, all_to_all, gather) ? ranks * bytes : bytes);
    part.input = pending.input.data();
    part.output = pending.output.data();
    part.reduction = {.kernel = nullptr, .user = {keep_the_last}, .type = BOLTCCL_INT32};
    part.digest = engine::digest_of(part.call, BOLTCCL_INT32, reduces ? 0 : engine::no_op);
    digests_.push_back(part.digest);
    communicator_.submit(part);
  }

  static void keep_the_last(void* accumulated, const void* next, std::size_t count,
                            boltccl_type_t /*type*/, void* /*context*/) {
    std::memmove(accumulated, next, count * sizeof(std::int32_t));
  }

  void start_tagged(engine::SendPart& part) {
    part.data = calls_.back().input = Bytes(length());
    part.peer = input_.below(ranks);
    part.tag = input_.below(3);
    communicator_.submit(part);
  }

  void start_tagged(engine::ReceivePart& part) {
    part.space = calls_.back().output = Bytes(length());
    part.source = input_.below(ranks + 1) - 1;
    part.tag = input_.below(4) - 1;
    communicator_.submit(part);
  }

  void script_message() {
    const int side = input_.below(2);
    Message said{.communicator = own_id, .sequence = sequences_.at(side)++};
    said.kind = static_cast<Kind>(input_.below(static_cast<int>(Kind::goodbye) + 2));
    said.subject = input_.below(8);
    said.credit = length();
    const std::size_t bytes = length();
    if (said.kind == Kind::opening) {
      said.detail = length() << 20;
      said.detail |= length();
    } else if (said.subject - 1 < digests_.size()) {
      said.detail = digests_[said.subject - 1];
    }
    const Envelope envelope{said.header(), bytes};
    if (side == 0) return script_->script(envelope);
    Bytes framed = control::encode(envelope);
    framed.resize(framed.size() + bytes);
    write_stream(framed);
  }

  void write_stream(std::span<const std::byte> bytes) { sockets_[1].send(bytes); }

  void hear_notice() {
    const auto purpose = static_cast<engine::Notice::Purpose>(input_.below(5));
    const control::Outcome failure{input_.below(3), "a cause"};
    const std::uint64_t detail = length();
    communicator_.hear(input_.below(ranks) + 2, {1, own_id, purpose, failure, detail});
  }

  // As the node does with a notice from the control plane, while it waits for rank 1.
  void decode_notice() {
    const control::NodeId sender = input_.below(ranks - 1) + 2;
    const auto bytes = input_.bytes(input_.below(256));
    engine::Notice heard;
    try {
      heard = control::decode<engine::Notice>(control::Bytes(bytes.begin(), bytes.end()));
    } catch (const Error&) {
      return;
    }
    if (heard.purpose == engine::Notice::Purpose::link_lost) return;
    if (heard.purpose != engine::Notice::Purpose::standing)
      return communicator_.hear(sender, heard);
    impasse_.hear(sender, heard.standing);
    engine::Standing own;
    own.calls = "own call";
    own.wakers = {2};
    impasse_.look(own);
    require(impasse_.find().value_or(own.calls).find(own.calls) != std::string::npos,
            "an impasse names this process's call");
  }

  Input& input_;
  std::array<platform::Socket, 2> sockets_ = joined_sockets();
  ScriptedLink* script_ = nullptr;
  std::array<std::uint16_t, 2> sequences_{};
  std::vector<std::uint64_t> digests_;
  Clock::time_point now_ = Clock::now();
  engine::Impasse impasse_{1};
  std::list<PendingCall> calls_;
  engine::Communicator communicator_;
};

Bytes seed(std::initializer_list<std::initializer_list<int>> moves) {
  Bytes all;
  for (const auto& move : moves) {
    for (const int byte : move) all.push_back(static_cast<std::byte>(byte));
  }
  return all;
}

// Rank 1 tells twice that it waits for rank 0, which makes an impasse.
Bytes standing_seed() {
  engine::Notice told{.purpose = engine::Notice::Purpose::standing};
  told.standing = {1, 7, "receive", {1}, {{3, 8, 8}}, {{1, 1}}};
  const Bytes body = control::encode(told);
  Bytes all;
  for (int time = 0; time < 2; ++time) {
    std::ranges::copy(seed({{raw_notice, 0, static_cast<int>(body.size())}}),
                      std::back_inserter(all));
    std::ranges::copy(body, std::back_inserter(all));
  }
  return all;
}

constexpr int kind(Kind which) { return static_cast<int>(which); }

}  // namespace

std::vector<Bytes> seeds() {
  constexpr int data = kind(Kind::collective);
  std::vector<Bytes> all = {seed({{receive, 40, 2, 0},
                                  {message, 0, kind(Kind::opening), 1, 0, 10, 40, 140},
                                  {message, 0, kind(Kind::part), 0, 0, 30},
                                  {message, 1, kind(Kind::opening), 2, 0, 0, 130, 0},
                                  {attend},
                                  {receive, 130, 0, 0},
                                  {message, 1, kind(Kind::part), 0, 0, 130},
                                  {advance}}),
                            seed({{send, 250, 1, 0},
                                  {advance},
                                  {message, 0, kind(Kind::grant), 0, 0, 0},
                                  {advance},
                                  {message, 1, kind(Kind::closed), 0, 0, 0},
                                  {attend},
                                  {notice, 3, 0, 0, 0}}),
                            seed({{collective, 0, 8, 0},
                                  {advance},
                                  {message, 0, kind(Kind::stalled), 1, 0, 0},
                                  {attend},
                                  {raw_message, 8, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0,
                                   1,           0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 8},
                                  {raw_stream, 32, 8, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0},
                                  {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0},
                                  {advance}})};
  all.push_back(standing_seed());
  for (int which = 0; which < std::ssize(collectives::collective_names); ++which) {
    all.push_back(seed({{collective, which, 132, 0},
                        {collective, 0, 8, 0},
                        {message, 0, data, 1, 0, 132},
                        {message, 0, data, 2, 0, 8},
                        {attend},
                        {message, 1, data, 1, 0, 132},
                        {advance},
                        {message, 1, data, 2, 0, 8},
                        {advance}}));
  }
  return all;
}

}  // namespace boltccl::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  boltccl::fuzz::Input input(data, size);
  boltccl::fuzz::Rank rank(input);
  while (!input.empty()) {
    rank.play();
    rank.free_what_is_done();
  }
  rank.finish();
  return 0;
}
