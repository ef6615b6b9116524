#pragma once

#include <boltccl/transport.hpp>

#include <memory>

#include "bootstrap/mail.hpp"
#include "bootstrap/switchboard.hpp"
#include "control/plane.hpp"

namespace boltccl::bootstrap {

// What a pairing needs to know of its two ends and their job.
struct PairTerms {
  Endpoint self;
  Endpoint peer;
  control::NodeId peer_node = 0;
  std::uint64_t topic = 0;  // the same at both ends, and used by nothing else between them
  Seconds timeout{0};
  Seconds patience{0};  // for each of the peer's notes
  bool log = false;
};

// A pairing whose notes travel as mail in the control plane.
class MailPairing final : public Pairing {
 public:
  // Without a switchboard it can open no socket.
  MailPairing(PairTerms terms, control::Plane& plane, Switchboard* switchboard)
      : terms_(std::move(terms)), plane_(plane), switchboard_(switchboard) {}

  // Opens a link at both ends, or throws at both.
  std::unique_ptr<Link> connect(Transport& transport);
  // Releases a peer that awaits a note; its exchange throws `error`.
  void give_up(const Error& error);

  [[nodiscard]] const Endpoint& self() const override { return terms_.self; }
  [[nodiscard]] const Endpoint& peer() const override { return terms_.peer; }
  [[nodiscard]] Seconds timeout() const override { return terms_.timeout; }
  std::vector<std::byte> exchange(std::span<const std::byte> note) override;
  int open_socket(Socket kind) override;
  std::vector<Route> open_routes() override;
  void check_peer() override;
  void log(std::string_view line) override;

 private:
  void await_peer() { exchange({}); }

  PairTerms terms_;
  control::Plane& plane_;
  Switchboard* switchboard_;
};

// One line of the log that BOLTCCL_LOG asks for.
void write_log(int rank, std::string_view line);

}  // namespace boltccl::bootstrap
