// What a connection carries before and beside the data: the handshake and the rendezvous at both
// ends, the ranks' profiles, and control packets. The first byte chooses.
#include <unistd.h>

#include "bootstrap/dialling.hpp"
#include "bootstrap/mail.hpp"
#include "bootstrap/rendezvous.hpp"
#include "bootstrap/roster.hpp"
#include "control/door.hpp"
#include "shm/transport.hpp"
#include "sockets.hpp"
#include "target.hpp"

namespace boltccl::fuzz {
namespace {

using control::Packet;
using platform::Socket;

enum Part : std::uint8_t {
  stranger,
  altered_answer,
  false_host,
  profiles,
  packets,
  bulletins,
  guest_mail,
  part_count
};

constexpr control::Key key = {std::byte{42}};
constexpr control::NodeId own_node = 1;
constexpr control::NodeId neighbour = 2;
constexpr control::NodeId far_node = 3;

// A door, and one caller who has just connected to it.
struct Call {
  Call() { door().admit(); }

  static const platform::Address& address() {
    static const auto place = platform::Address::local(fmt::format("boltccl-fuzz-{}", ::getpid()));
    return place;
  }
  static control::Door& door() {
    static control::Door only = [] {
      std::vector<platform::Listener> listeners;
      listeners.emplace_back(address());
      return control::Door(std::move(listeners), key);
    }();
    return only;
  }

  // In two goes, as the network may deliver it.
  [[nodiscard]] bool is_admitted_for(std::span<const std::byte> answer) const {
    const std::size_t half = std::min(answer.size(), sizeof(control::Answer)) / 2;
    socket.send(answer.first(half));
    require(door().admit().empty(), "half an answer admits nobody");
    socket.send(answer.subspan(half));
    return !door().admit().empty();
  }

  Socket socket = (door(), Socket::connect(address(), deadline_after(Seconds(60))));
};

// What a guest who knows the key sends to a host who says `script`, and no more.
Bytes answer_to(std::span<const std::byte> script) {
  const auto [guest, host] = joined_sockets();
  host.send(script);
  try {
    control::introduce(guest, key, {control::Purpose::control, 1, 2}, Clock::now());
    require(false, "a host who lacks the key is refused");
  } catch (const Error& error) {
    require(error.code() == BOLTCCL_MISMATCH || error.code() == BOLTCCL_TIMED_OUT, error.what());
  }
  Bytes answer(sizeof(control::Answer));
  answer.resize(host.receive(answer));
  return answer;
}

void alter_answer(Input& input) {
  const Call call;
  Bytes challenge(sizeof(control::Challenge));
  call.socket.receive_all(challenge, Clock::now());
  const Bytes right = answer_to(challenge);
  Bytes answer = right;
  for (std::byte& byte : answer) byte ^= input.take<std::byte>();
  require(call.is_admitted_for(answer) == (answer == right), "only the right answer admits");
}

// This is rank 0 of 3, and the input holds the other two's profiles.
void meet(const std::vector<Bytes>& others, Bytes* own = nullptr) {
  static engine::Node node(shm::make_loopback());
  const bootstrap::Meeting meeting{.size = 3, .all_gather = [&](const Bytes& mine) {
                                     if (own != nullptr) *own = mine;
                                     std::vector<Bytes> parts = others;
                                     parts.insert(parts.begin(), mine);
                                     parts.resize(3);
                                     return parts;
                                   }};
  settings::Settings settings;
  settings.cabling = settings::Cabling::parse(
      R"([[null, "a", "b"], ["a", null, "b"], ["a", "b", null]])", "the fuzzer's");
  settings.cabling_row = 0;
  const bootstrap::Roster roster(meeting, settings, node);
  static_cast<void>(roster.crowded());
  require(roster.timeout() > Seconds(0), "there is a timeout");
  for (const int peer : {1, 2}) {
    require(roster.endpoint(0, peer).devices.size() == roster.endpoint(peer, 0).devices.size(),
            "a cable has two ends");
    require(!roster.choose_all().at(peer).transport.empty(), "a pair has a transport");
  }
}

// Until the other end, which has been sent all that it will get, hangs up.
void await_close(const Socket& socket) {
  try {
    for (Bytes replies(1 << 16);;) socket.receive_all(replies, deadline_after(Seconds(120)));
  } catch (const Error& error) {
    require(error.code() == BOLTCCL_PEER_LOST, "a connection that has ended is closed");
  }
}

void say_last(const Socket& socket, std::span<const std::byte> stream) {
  socket.send(stream);
  ::shutdown(socket.get(), SHUT_WR);
}

void hear_bulletins(std::span<const std::byte> stream) {
  auto [near, far] = joined_sockets();
  say_last(far, stream);
  bootstrap::RendezvousGuest guest(std::move(near), 1, 3, Seconds(600));
  try {
    while (true) {
      require(guest.all_gather({}).size() == 3, "a round has a part for each rank");
      guest.listen();
    }
  } catch (const Error& error) {
    guest.quit(error);
    throw;
  }
}

// To a coordinator, from the only rank of its job.
void send_mail(std::span<const std::byte> stream) {
  const auto address = platform::Address::local(fmt::format("boltccl-fuzz-host-{}", ::getpid()));
  std::vector<platform::Listener> listeners;
  listeners.emplace_back(address);
  const bootstrap::RendezvousHost host(std::move(listeners), key);
  const Socket socket = bootstrap::dial({address}, key, {control::Purpose::rendezvous, 0, 1});
  say_last(socket, stream);
  await_close(socket);
}

void hear_packets(std::span<const std::byte> stream) {
  control::Plane plane(own_node, {.departed = [](auto /*node*/, const auto& /*why*/) {},
                                  .notified = [](auto /*node*/, const auto& /*notice*/) {}});
  auto [near, far] = joined_sockets();
  say_last(far, stream);
  for (const control::NodeId node : {neighbour, far_node}) plane.watch(node, Seconds(600));
  plane.attach(neighbour, std::move(near));
  await_close(far);
  if (const auto mail = plane.collect(neighbour, 7, Clock::now())) bootstrap::Mail::open(*mail);
}

Bytes seed(Part part, const Bytes& body) {
  Bytes whole = control::encode(part);
  for (const std::byte byte : body) whole.push_back(byte);
  return whole;
}

Bytes sound_profiles() {
  Bytes own;
  try {
    meet({}, &own);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the others' parts were empty
  }
  auto profile = control::decode<bootstrap::Profile>(own);
  profile.lost_cables = {far_node};
  std::vector<Bytes> others;
  for (const int rank : {1, 2}) {
    profile.rank = profile.cabling_row = rank;
    profile.devices = {{"a"}, {"b"}, {"c"}};
    others.push_back(control::encode(profile));
  }
  return control::encode(others);
}

Bytes framed(const std::vector<Bytes>& frames) {
  Bytes stream;
  for (const Bytes& frame : frames) control::append(stream, frame);
  return stream;
}

Bytes sound_bulletins() {
  std::vector<bootstrap::Bulletin> news(3);
  news[0].awaited = "rank 2";
  news[1].parts = {Bytes(2), Bytes(), Bytes(5)};
  news[2].failure = {BOLTCCL_ABORTED, "enough"};
  return framed({control::encode(news[0]), control::encode(news[1]), control::encode(news[2])});
}

Bytes sound_packets(Packet::Kind last) {
  Bytes stream;
  for (const Packet& packet : {
           Packet{.body = control::encode(std::vector<control::Pulse>{{far_node, 5, {4}}})},
           Packet{Packet::Kind::excuse, far_node, control::encode(Seconds(1))},
           Packet{Packet::Kind::mail, 7, bootstrap::Mail::carrying({}), {own_node}, neighbour},
           Packet{Packet::Kind::notice, 0, Bytes(9), {}, far_node, 1, {neighbour}},
           Packet{last,
                  last == Packet::Kind::roll_call ? own_node : far_node,
                  control::encode(std::string("left")),
                  {},
                  neighbour,
                  1},
       }) {
    control::append(stream, control::encode(packet));
  }
  return stream;
}

}  // namespace

std::vector<Bytes> seeds() {
  Bytes host_script = control::encode(control::Challenge{});
  control::append(host_script, control::Verdict{});
  return {seed(stranger, control::encode(control::Answer{})),
          seed(altered_answer, Bytes(sizeof(control::Answer))),
          seed(false_host, host_script),
          seed(bulletins, sound_bulletins()),
          seed(guest_mail, framed({bootstrap::Mail::carrying(Bytes(3))})),
          seed(guest_mail, framed({bootstrap::Mail::failing({BOLTCCL_INVALID_SETTING, "bad"})})),
          seed(profiles, sound_profiles()),
          seed(packets, sound_packets(Packet::Kind::dismissal)),
          seed(packets, sound_packets(Packet::Kind::obituary)),
          seed(packets, sound_packets(Packet::Kind::roll_call)),
          seed(packets, sound_packets(Packet::Kind::goodbye))};
}

}  // namespace boltccl::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace boltccl;
  using namespace boltccl::fuzz;
  Input input(data, std::min(size, socket_room));
  try {
    switch (input.below(part_count)) {
      case stranger: require(!Call().is_admitted_for(input.rest()), "no stranger gets in"); break;
      case altered_answer: alter_answer(input); break;
      case false_host: answer_to(input.rest()); break;
      case profiles: meet(control::decode<std::vector<Bytes>>(input.rest())); break;
      case bulletins: hear_bulletins(input.rest()); break;
      case guest_mail: send_mail(input.rest()); break;
      default: hear_packets(input.rest());
    }
  } catch (const Error& error) {
    require(error.code() != BOLTCCL_SUCCESS, "a refusal is an error");
  }
  return 0;
}
