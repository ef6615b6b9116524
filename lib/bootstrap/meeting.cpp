#include "bootstrap/meeting.hpp"

#include <unistd.h>

#include "bootstrap/dialling.hpp"
#include "bootstrap/mail.hpp"
#include "bootstrap/process.hpp"
#include "control/frames.hpp"
#include "platform/errand.hpp"
#include "platform/identity.hpp"
#include "settings/launch.hpp"

namespace boltccl::bootstrap {
namespace {

using control::Bytes;
using platform::Address;

// A short stand-in for a longer name.
std::uint64_t fingerprint(std::string_view text) {
  return control::decode<std::uint64_t>(control::key_from_text(text));
}

struct UniqueId {
  static constexpr std::size_t most_addresses = 12;
  static constexpr std::uint64_t genuine = 0x6c6363746c6f62;

  std::uint64_t mark = 0;
  control::Key key{};
  std::uint64_t network = 0;
  std::uint16_t port = 0;
  std::uint16_t address_count = 0;
  std::uint32_t unused = 0;
  std::array<platform::Ip, most_addresses> addresses{};
};
static_assert(sizeof(UniqueId) <= BOLTCCL_UNIQUE_ID_BYTES);

Meeting alone() {
  return {.size = 1, .all_gather = [](const Bytes& mine) { return std::vector<Bytes>{mine}; }};
}

// `host` is kept for as long as the meeting.
Meeting visit(const std::vector<Address>& addresses, const control::Key& key, int rank, int size,
              const settings::Settings& settings, RendezvousGuest::Host state,
              std::shared_ptr<RendezvousHost> host = {}) {
  auto guest = std::make_shared<RendezvousGuest>(addresses, key, rank, size,
                                                 settings.startup_timeout, state);
  Meeting meeting{.rank = rank, .size = size, .key = key};
  if (const platform::Ip ip = guest->socket().peer_address().ip(); !ip.is_loopback()) {
    meeting.coordinator_ip = ip;
    meeting.own_ip = guest->socket().own_address().ip();
  }
  meeting.all_gather = [guest, host = std::move(host)](const Bytes& mine) {
    return guest->all_gather(mine);
  };
  meeting.listen = [guest] { guest->listen(); };
  meeting.quit = [guest](const Error& cause) { guest->quit(cause); };
  return meeting;
}

control::Key key_of(const settings::Settings& settings) {
  if (settings.key) return control::key_from_text(*settings.key);
  if (settings.key_file.empty()) {
    fail(BOLTCCL_INVALID_SETTING, "there is no job key: set BOLTCCL_KEY, or HOME for a key file");
  }
  return control::key_from_file(settings.key_file);
}

// A name server can take many seconds, and the system's call cannot be ended.
std::vector<Address> resolve(const std::string& host, std::uint16_t port) {
  const auto look_up = [host, port] { return Address::resolve(host, port); };
  if (platform::is_ip_literal(host)) return look_up();
  return platform::Errand<std::vector<Address>>(look_up).take();
}

std::vector<platform::Listener> listen_on(const Address& address) {
  std::vector<platform::Listener> listeners;
  listeners.emplace_back(address);
  return listeners;
}

// The callback moves blocks of one length, so each round first agrees on the longest.
class CallbackRounds {
 public:
  CallbackRounds(boltccl_all_gather_fn function, void* context, int size)
      : function_(function), context_(context), size_(static_cast<std::size_t>(size)) {}

  std::vector<Bytes> all_gather(const Bytes& mine) {
    has_ended_ = true;  // unless it returns
    std::vector<Bytes> parts = round(Mail::carrying(mine));
    for (Bytes& part : parts) part = Mail::open(part);
    has_ended_ = false;
    return parts;
  }

  // The others cannot leave the callback until this rank has joined them there.
  void quit(const Error& cause) {
    try {
      if (!std::exchange(has_ended_, true)) static_cast<void>(round(Mail::failing(cause)));
    } catch (const Error&) {
      return;  // `cause` is what the caller needs to know
    }
  }

 private:
  static constexpr std::size_t longest_part = 1 << 20;

  [[nodiscard]] std::vector<Bytes> round(const Bytes& mine) const {
    using Preface = std::array<std::uint32_t, 2>;  // never changes: the version, and a length
    const Preface own = {control::protocol_version, static_cast<std::uint32_t>(mine.size())};
    std::vector<std::size_t> lengths;
    for (const Bytes& part : call(control::encode(own))) {
      const auto [version, length] = control::decode<Preface>(part);
      if (version != control::protocol_version || length > longest_part) {
        fail(
            BOLTCCL_MISMATCH,
            "rank {} speaks protocol {}, not {}; install the same boltccl on every host, and check "
            "that the callback gathers from all {} ranks",
            lengths.size(), version, control::protocol_version, size_);
      }
      lengths.push_back(length);
    }
    Bytes padded = mine;
    padded.resize(std::ranges::max(lengths));
    std::vector<Bytes> parts = call(padded);
    for (std::size_t rank = 0; rank < size_; ++rank) parts[rank].resize(lengths[rank]);
    return parts;
  }

  [[nodiscard]] std::vector<Bytes> call(const Bytes& mine) const {
    Bytes all(mine.size() * size_);
    if (const int result = function_(mine.data(), all.data(), mine.size(), context_)) {
      fail(BOLTCCL_SYSTEM_ERROR, "the all-gather callback failed, returning {}", result);
    }
    std::vector<Bytes> parts;
    for (std::size_t rank = 0; rank < size_; ++rank) {
      const auto part = std::span(all).subspan(rank * mine.size(), mine.size());
      parts.emplace_back(part.begin(), part.end());
    }
    return parts;
  }

  boltccl_all_gather_fn function_;
  void* context_;
  std::size_t size_;
  bool has_ended_ = false;
};

}  // namespace

boltccl_unique_id_t make_unique_id(const settings::Settings& settings, bool any_host) {
  const std::vector<platform::Ip> own =
      ips_of(any_host ? own_outlets(settings.interfaces) : std::vector<Outlet>());
  const bool is_private = std::ranges::all_of(own, &platform::Ip::is_loopback);
  auto listeners = listen_on(is_private ? Address(platform::Ip::loopback(), 0) : Address::any(0));
  UniqueId id{
      .mark = UniqueId::genuine,
      .key = control::random_value<control::Key>(),
      .network = fingerprint(platform::network_id()),
      .port = listeners[0].address().port(),
      .address_count = static_cast<std::uint16_t>(std::min(own.size(), UniqueId::most_addresses))};
  std::copy_n(own.begin(), id.address_count, id.addresses.begin());
  keep_running(std::make_unique<RendezvousHost>(std::move(listeners), id.key));
  boltccl_unique_id_t plain{};
  std::memcpy(plain.bytes, &id, sizeof id);
  return plain;
}

Meeting meet_by_id(const boltccl_unique_id_t& id, int rank, int size,
                   const settings::Settings& settings) {
  const auto known = control::decode<UniqueId>(std::as_bytes(std::span(id.bytes)));
  if (known.mark != UniqueId::genuine || known.address_count > UniqueId::most_addresses) {
    fail(BOLTCCL_INVALID_ARGUMENT, "the unique id did not come from boltccl_get_unique_id");
  }
  const bool is_here = known.network == fingerprint(platform::network_id());
  const std::vector<Address> addresses =
      is_here ? std::vector{Address(platform::Ip::loopback(), known.port)}
              : routes_to({known.addresses.begin(), known.addresses.begin() + known.address_count},
                          std::nullopt, known.port);
  if (addresses.empty()) {
    fail(BOLTCCL_INVALID_ARGUMENT,
         "rank {} is on another host than the maker of the unique id, and cannot reach it; make "
         "the id with BOLTCCL_ANY_HOST, on a host with a network",
         rank);
  }
  return visit(addresses, known.key, rank, size, settings,
               is_here ? RendezvousGuest::Host::started_here : RendezvousGuest::Host::awaited);
}

Meeting meet_by_environment(const settings::Settings& settings) {
  const settings::Launch launch = settings::read_launch(settings);
  if (launch.size == 1) return alone();
  control::Key key = key_of(settings);
  if (!launch.run.empty()) key = control::sign(key, control::encode(launch.run));
  std::vector<Address> addresses;
  Address listening;
  if (launch.coordinator) {
    const auto& [host, port] = *launch.coordinator;
    addresses = resolve(host, port);
    // A host's own name often means loopback to itself, and another address to its peers.
    const bool is_exact = platform::is_ip_literal(host) || host == "localhost";
    listening = is_exact ? addresses[0] : Address::any(port);
  } else {
    listening = Address::local(fmt::format("boltccl-{}-{:x}", ::getuid(), fingerprint(launch.job)));
    addresses = {listening};
  }
  return visit(
      addresses, key, launch.rank, launch.size, settings, RendezvousGuest::Host::awaited,
      launch.rank == 0 ? std::make_shared<RendezvousHost>(listen_on(listening), key) : nullptr);
}

Meeting meet_by_callback(boltccl_all_gather_fn all_gather, void* context, int rank, int size) {
  const auto rounds = std::make_shared<CallbackRounds>(all_gather, context, size);
  Meeting meeting{.rank = rank,
                  .size = size,
                  .all_gather = [rounds](const Bytes& mine) { return rounds->all_gather(mine); },
                  .quit = [rounds](const Error& cause) { rounds->quit(cause); }};
  meeting.key = meeting.gather(control::random_value<control::Key>())[0];
  return meeting;
}

}  // namespace boltccl::bootstrap
