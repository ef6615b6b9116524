#include "control/handshake.hpp"

#include "control/wire.hpp"

namespace boltccl::control {
namespace {

enum class Signer : std::uint8_t { guest, host };

Key sign_as(Signer signer, const Key& key, const Challenge& challenge, const Answer& answer) {
  Bytes transcript = encode(signer);
  append(transcript, challenge);
  append(transcript, answer.challenge);
  append(transcript, answer.guest);
  return sign(key, transcript);
}

template <class T>
T receive(const platform::Socket& socket, Clock::time_point deadline) {
  T value;
  socket.receive_all(std::as_writable_bytes(std::span(&value, 1)), deadline);
  return value;
}

}  // namespace

std::optional<Verdict> judge(const Key& key, const Challenge& challenge, const Answer& answer) {
  if (!same_secret(answer.signature, sign_as(Signer::guest, key, challenge, answer))) {
    return std::nullopt;
  }
  return Verdict{sign_as(Signer::host, key, challenge, answer)};
}

void introduce(const platform::Socket& socket, const Key& key, const Introduction& guest,
               Clock::time_point deadline) {
  const std::string host = socket.peer_address().text();
  const auto challenge = receive<Challenge>(socket, deadline);
  if (challenge.product != Challenge().product) {
    fail(BOLTCCL_MISMATCH, "the program that listens on {} is not boltccl", host);
  }
  Answer answer{.challenge = {.nonce = random_value<Key>()}, .guest = guest};
  answer.signature = sign_as(Signer::guest, key, challenge, answer);
  socket.send_all(encode(answer), deadline);
  const auto verdict = receive<Verdict>(socket, deadline);
  if (!same_secret(verdict.signature, sign_as(Signer::host, key, challenge, answer))) {
    fail(BOLTCCL_MISMATCH,
         "rank {} and {} have different job keys; copy ~/.config/boltccl/key from one host to the "
         "others, or give all ranks the same BOLTCCL_KEY",
         guest.rank, host);
  }
  if (challenge.version != protocol_version) {
    fail(BOLTCCL_MISMATCH,
         "rank {} speaks protocol {}, but {} speaks {}; install the same boltccl on every host",
         guest.rank, protocol_version, host, challenge.version);
  }
}

}  // namespace boltccl::control
