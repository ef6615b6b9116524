#pragma once

#include "control/wire.hpp"

namespace boltccl::bootstrap {

// A note, or the failure that came in its place.
struct Mail {
  control::Outcome outcome = {};
  control::Bytes note = {};

  static control::Bytes carrying(std::span<const std::byte> note) {
    Mail mail;
    mail.note.assign(note.begin(), note.end());
    return control::encode(mail);
  }
  static control::Bytes failing(const Error& error) {
    return control::encode(Mail{.outcome = control::Outcome::of(error)});
  }
  // Returns the note, or throws the failure.
  static control::Bytes open(const control::Bytes& encoded) {
    auto mail = control::decode<Mail>(encoded);
    mail.outcome.raise();
    return std::move(mail.note);
  }

  auto fields() { return std::tie(outcome, note); }
};

}  // namespace boltccl::bootstrap
