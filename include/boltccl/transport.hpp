// The interface between boltccl and whatever moves its bytes. A transport knows no collective: it
// opens links, and a link carries messages between two processes, reliably and in order.
#pragma once

#include <boltccl/error.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace boltccl {

// The library's header. A link delivers it unchanged and does not look inside.
using Header = std::array<std::uint64_t, 3>;

struct Envelope {
  Header header{};
  std::size_t bytes = 0;  // of payload
};

// What the cost model and flow control need to know. Both ends must report the same values.
struct LinkTraits {
  double latency = 0;           // seconds, one way
  double rate = 0;              // bytes a second that the wire carries in each direction
  double cpu_per_message = 0;   // seconds that a message costs each end
  double cpu_per_byte = 0;      // likewise for a byte
  std::size_t frame_bytes = 1;  // the wire is occupied in whole frames
  std::size_t piece_bytes = 0;  // the payload size at which the link streams best
  std::size_t window_bytes =
      0;  // data in flight that keeps it full: 4 pieces or more, 64 KiB to 1 GiB

  bool operator==(const LinkTraits&) const = default;
};

// One end of a link. One thread uses it at a time, and no call blocks. A call that finds the link
// broken throws Error(BOLTCCL_LINK_FAILED, cause); after that, only the destructor is called.
class Link {
 public:
  Link() = default;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  // Unless close() has returned true, the peer may be gone: the destructor must not wait for it.
  virtual ~Link() = default;

  [[nodiscard]] virtual LinkTraits traits() const = 0;

  // For error messages: the ports or devices at its two ends, in the same words at both.
  [[nodiscard]] virtual std::string ends() const { return {}; }

  // Sends one message with as much of `payload` as suits the link, and returns how much that was:
  // at least a byte, unless `payload` is empty. Returns nothing if there is no room just now.
  // The link never touches `payload` after it has returned.
  virtual std::optional<std::size_t> send(const Header& header,
                                          std::span<const std::byte> payload) = 0;

  // Follows each run of sends, so that a link can batch them. Returns true once all that was sent
  // will arrive without a further call at this end.
  virtual bool flush() { return true; }

  // Begins the next message, if one has arrived. The previous payload has been wholly released.
  virtual bool next(Envelope& envelope) = 0;

  // The front of the unreleased payload, where it already lies. It may be short, or empty while the
  // rest is under way. It stays valid until the next view, release or read.
  virtual std::span<const std::byte> view() = 0;

  // Gives up the first `bytes` (at least one) of what view() returned.
  virtual void release(std::size_t bytes) = 0;

  // Moves the front of the payload to `landing`, which is no longer than what is left of it, and
  // returns how much that was. A link that can receive straight into it overrides this.
  virtual std::size_t read(std::span<std::byte> landing) {
    const std::span<const std::byte> ready = view();
    const std::size_t bytes = std::min(ready.size(), landing.size());
    if (bytes == 0) return 0;
    std::memcpy(landing.data(), ready.data(), bytes);
    release(bytes);
    return bytes;
  }

  // Called some tens of times a second, busy or idle: the place for keep-alives and deadlines.
  virtual void tend(std::chrono::steady_clock::time_point /*now*/) {}

  // Before a sleep: a descriptor that becomes readable when a message arrives, or -1 if nothing can
  // wake a sleeper. Sleeps are short, so a missed wake-up only costs time.
  virtual int arm() { return -1; }

  // The peer has gone. What has arrived is still read, but the link must start nothing new.
  virtual void forsake() {}

  // Both ends have received each other's last message, or soon will. Called, in place of all else,
  // until it returns true.
  virtual bool close() { return flush(); }

  // Follows tend(). Nothing has arrived since `heard`, though something should every `beat`. A link
  // that is recovering from an outage returns by when it will have; until then it is not given up.
  virtual std::chrono::steady_clock::time_point excuse(
      std::chrono::steady_clock::time_point /*heard*/, std::chrono::duration<double> /*beat*/) {
    return {};
  }
};

// One end of the pair that a transport is asked to join.
struct Endpoint {
  int rank = 0;
  std::string host;
  std::vector<std::string> devices;  // from the cabling; entry k is the same cable at both ends
};

// What the library lends a transport while it opens one link. Its calls block, and throw if the
// peer fails or the start-up deadline passes.
class Pairing {
 public:
  enum class Socket : std::uint8_t { tcp, local };

  struct Route {
    int socket = -1;
    double rate = 0;  // bytes a second, the same at both ends; 0 if it is not known
  };

  Pairing() = default;
  Pairing(const Pairing&) = delete;
  Pairing& operator=(const Pairing&) = delete;
  virtual ~Pairing() = default;

  [[nodiscard]] virtual const Endpoint& self() const = 0;
  [[nodiscard]] virtual const Endpoint& peer() const = 0;
  // Silence after which a link counts as lost.
  [[nodiscard]] virtual std::chrono::duration<double> timeout() const = 0;

  // Sends `note` (at most 64 KiB) and returns the peer's. Both ends call it equally often.
  virtual std::vector<std::byte> exchange(std::span<const std::byte> note) = 0;

  // An authenticated, non-blocking stream socket to the peer, which the caller then owns. Both ends
  // call it together. A local (Unix-domain) one needs both ends on one host.
  virtual int open_socket(Socket kind) = 0;

  // As open_socket, with a TCP socket on each fast network that joins the two hosts.
  virtual std::vector<Route> open_routes() { return {{open_socket(Socket::tcp), 0}}; }

  // Throws if the peer is known to have gone: for a transport to ask during its own long waits.
  virtual void check_peer() {}

  // Adds a line to the log, if the user asked for one.
  virtual void log(std::string_view line) = 0;
};

class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  // Called at both ends together. An Error thrown here fails start-up on every rank, with its text.
  // The transport outlives its links.
  virtual std::unique_ptr<Link> connect(Pairing& pairing) = 0;
};

}  // namespace boltccl

// A plug-in is a shared library that defines this, and returns a transport made with `new`.
// BOLTCCL_TRANSPORT gives its path, or NAME for libboltccl_NAME. See docs/transports.md.
extern "C" BOLTCCL_API boltccl::Transport* boltccl_make_transport_v1();
// It may also define this, so that `boltccl plan` can work without opening a link.
extern "C" BOLTCCL_API void boltccl_nominal_traits_v1(boltccl::LinkTraits* traits);
