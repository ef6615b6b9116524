#pragma once

#include <boltccl/transport.hpp>

#include <cstring>
#include <string>
#include <type_traits>

#include "thunderbolt/symptom.hpp"

namespace boltccl::thunderbolt {

// The two ends' talk about one cable. After each step both know how it went at both ends, so they
// take the same decisions and give up with the same words.
class Conference {
 public:
  template <class Note>
  struct Outcome {
    Note own{};
    Note peer{};
    int failed_ends = 0;
    std::string failure;  // names the host and the device
  };

  struct Nothing {
    char unused = 0;
  };

  Conference(Pairing& pairing, std::size_t cable) : pairing_(pairing), cable_(cable) {}

  [[nodiscard]] bool is_first() const { return pairing_.self().rank < pairing_.peer().rank; }
  [[nodiscard]] std::string cable_name() const {
    const std::string own = end_name(pairing_.self());
    const std::string peer = end_name(pairing_.peer());
    return fmt::format("the cable from {} to {}", is_first() ? own : peer, is_first() ? peer : own);
  }

  // What this end saw of the last step that failed at either end.
  [[nodiscard]] boltccl_symptom_t symptom() const { return symptom_; }

  // Runs `step` and swaps its result, a plain struct or nothing, for the peer's. Only the pairing's
  // own errors pass through.
  template <class Step>
  auto run(Step step) {
    using Result = decltype(step());
    using Note = std::conditional_t<std::is_void_v<Result>, Nothing, Result>;
    static_assert(std::has_unique_object_representations_v<Note>);
    Outcome<Note> outcome;
    std::string own;
    try {
      if constexpr (std::is_void_v<Result>) {
        step();
      } else {
        outcome.own = step();
      }
    } catch (const Error& error) {
      own = error.what();
      symptom_ = symptom_of(error);
    }
    const std::string peer = trade(std::as_bytes(std::span(&outcome.own, 1)),
                                   std::as_writable_bytes(std::span(&outcome.peer, 1)), own);
    if (own.empty() && !peer.empty()) symptom_ = BOLTCCL_SYMPTOM_NONE;
    outcome.failed_ends = (own.empty() ? 0 : 1) + (peer.empty() ? 0 : 1);
    outcome.failure = join(own, peer);
    return outcome;
  }

 private:
  [[nodiscard]] std::string end_name(const Endpoint& end) const;
  std::string trade(std::span<const std::byte> note, std::span<std::byte> reply,
                    std::string_view failure);
  [[nodiscard]] std::string join(const std::string& own, const std::string& peer) const;

  Pairing& pairing_;
  std::size_t cable_;
  boltccl_symptom_t symptom_ = BOLTCCL_SYMPTOM_NONE;
};

}  // namespace boltccl::thunderbolt
