#include "bootstrap/rendezvous.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bootstrap/dialling.hpp"
#include "bootstrap/mail.hpp"
#include "platform/cancellation.hpp"

namespace boltccl::bootstrap {
namespace {

using namespace std::chrono_literals;

// For the host to confirm that it has passed a failure on.
constexpr Seconds echo_patience{0.25};

// The other ranks of a job that is set up wrongly are often a moment behind.
bool awaits_stragglers(const Error& failure) { return failure.code() == BOLTCCL_INVALID_SETTING; }

// A guest that cannot be written to shows as gone when it is next read.
void tell(control::FrameStream& stream, const control::Bytes& bulletin) {
  stream.queue(bulletin);
  try {
    stream.drain(deadline_after(10s));
  } catch (const Error&) {
    return;
  }
}

platform::Socket await_host(const std::vector<platform::Address>& addresses,
                            const control::Key& key, int rank, int size, Seconds patience,
                            RendezvousGuest::Host host) {
  const Clock::time_point start = Clock::now();
  while (true) {
    try {
      return dial(addresses, key, {control::Purpose::rendezvous, rank, size});
    } catch (const Error& error) {
      if (error.code() == BOLTCCL_MISMATCH) throw;
      if (host == RendezvousGuest::Host::started_here) {
        fail(BOLTCCL_PEER_LOST,
             "rank {} found nobody at the unique id's address ({}); an id serves one start-up, and "
             "the process that made it must live until then",
             rank, error.what());
      }
      if (Clock::now() - start >= patience) {
        fail(BOLTCCL_TIMED_OUT,
             "rank {} could not reach the coordinator in {:g} s ({}); check that rank 0 is running "
             "and can be reached there, or raise BOLTCCL_STARTUP_TIMEOUT",
             rank, patience.count(), error.what());
      }
    }
    platform::sleep_for(std::clamp<Seconds>((Clock::now() - start) / 8, 200us, 200ms));
  }
}

}  // namespace

RendezvousHost::RendezvousHost(std::vector<platform::Listener> listeners, const control::Key& key)
    : door_(std::in_place, std::move(listeners), key),
      thread_(platform::start_thread("boltccl-meet", [this] {
        try {
          serve();
        } catch (const Error& error) {
          const auto bulletin = control::encode(Bulletin{.failure = control::Outcome::of(error)});
          for (auto& [rank, seat] : seats_) {
            tell(seat.stream, bulletin);
            seat.stream.hang_up();
          }
        }
        door_.reset();
        seats_.clear();
        finished_ = true;
      })) {}

RendezvousHost::~RendezvousHost() {
  stop_.ring();
  thread_.join();
}

void RendezvousHost::serve() {
  std::vector<pollfd> watched;
  do {
    watched.assign(1, stop_.watch());
    if (door_) door_->watch(watched);
    for (const auto& [rank, seat] : seats_) {
      if (!refusal_) watched.push_back(seat.stream.watch());
    }
    platform::wait_for_any(watched, refusal_ ? time_until(refuse_at_) : 1h);

    if (door_) {
      for (control::Guest& guest : door_->admit()) seat(std::move(guest));
      if (size_ > 0 && std::ssize(seats_) >= size_) door_.reset();
    }
    if (refusal_ && (!door_ || Clock::now() >= refuse_at_)) throw Error(*refusal_);
    if (!refusal_) serve_round();
  } while (watched[0].revents == 0);
}

void RendezvousHost::seat(control::Guest guest) {
  const auto [purpose, rank, size] = guest.introduction;
  if (seats_.empty()) size_ = size;
  const int other = seats_.empty() ? rank : seats_.begin()->first;
  seats_.emplace(rank, Seat{control::FrameStream(std::move(guest.socket)), std::nullopt});
  if (refusal_) return;
  refuse_at_ = deadline_after(straggler_patience);
  if (guest.version != control::protocol_version) {
    refusal_ = make_error(BOLTCCL_MISMATCH,
                          "rank {} speaks protocol {}, but the coordinator speaks {}; install the "
                          "same boltccl on every host",
                          rank, guest.version, control::protocol_version);
  } else if (size != size_ || size > BOLTCCL_MAX_RANKS || rank < 0 || rank >= size) {
    refusal_ =
        make_error(BOLTCCL_MISMATCH, "rank {} counts {} ranks in the job, but rank {} counts {}",
                   rank, size, other, size_);
  } else if (seats_.count(rank) > 1) {
    refusal_ =
        make_error(BOLTCCL_MISMATCH,
                   "two processes claim to be rank {}; is an earlier job still running?", rank);
  }
}

void RendezvousHost::serve_round() {
  Bulletin bulletin;
  for (auto& [rank, seat] : seats_) {
    std::optional<Mail> mail;
    try {
      if (const auto frame = seat.stream.receive()) mail = control::decode<Mail>(*frame);
    } catch (const Error&) {
      fail(BOLTCCL_PEER_LOST, "rank {} left during start-up{}", rank,
           door_ ? ", while " + absentees() : "");
    }
    if (!mail) continue;
    if (mail->outcome.code != BOLTCCL_SUCCESS)
      return refuse({mail->outcome.code, mail->outcome.message});
    seat.part = std::move(mail->note);
  }
  if (!door_ &&
      std::ranges::all_of(seats_, [](auto& each) { return each.second.part.has_value(); })) {
    for (auto& [rank, seat] : seats_) bulletin.parts.push_back(*std::exchange(seat.part, {}));
    announced_.clear();
  } else {
    bulletin.awaited = absentees();
    if (bulletin.awaited == std::exchange(announced_, bulletin.awaited)) return;
  }
  const control::Bytes encoded = control::encode(bulletin);
  for (auto& [rank, seat] : seats_) tell(seat.stream, encoded);
}

void RendezvousHost::refuse(const Error& failure) {
  if (!door_ || !awaits_stragglers(failure)) throw Error(failure);
  refusal_ = failure;
  refuse_at_ = deadline_after(straggler_patience);
}

std::string RendezvousHost::absentees() const {
  std::vector<int> ranks;
  for (int rank = 0; rank < size_; ++rank) {
    const auto seat = seats_.find(rank);
    if (seat == seats_.end() || (!door_ && !seat->second.part)) ranks.push_back(rank);
  }
  std::string text = fmt::format("rank{} {} had not {}", ranks.size() == 1 ? "" : "s",
                                 fmt::join(ranks, ", "), door_ ? "joined" : "answered");
  if (door_ && !door_->last_refusal().empty()) text += " (" + door_->last_refusal() + ")";
  return text;
}

RendezvousGuest::RendezvousGuest(const std::vector<platform::Address>& addresses,
                                 const control::Key& key, int rank, int size, Seconds patience,
                                 Host host)
    : RendezvousGuest(await_host(addresses, key, rank, size, patience, host), rank, size,
                      patience) {}

std::vector<control::Bytes> RendezvousGuest::all_gather(const control::Bytes& mine) {
  awaited_ = "the coordinator had not answered";
  tell(stream_, Mail::carrying(mine));
  if (!await_parts(patience_)) {
    fail(BOLTCCL_TIMED_OUT,
         "after {:g} s of start-up, {}; start every rank, or raise BOLTCCL_STARTUP_TIMEOUT",
         patience_.count(), awaited_);
  }
  return std::exchange(parts_, {});
}

bool RendezvousGuest::await_parts(Seconds patience) {
  return platform::await(deadline_after(patience), [&](Clock::time_point until) {
    listen();
    pollfd watched = stream_.watch();
    if (parts_.empty()) platform::wait_for_any({&watched, 1}, time_until(until));
    listen();
    return !parts_.empty();
  });
}

// It reads nothing past a round's parts: after the last round, ranks leave in good order.
void RendezvousGuest::listen() {
  while (parts_.empty()) {
    Bulletin bulletin;
    try {
      const auto frame = stream_.receive();
      if (!frame) return;
      bulletin = control::decode<Bulletin>(*frame);
    } catch (const Error&) {
      has_ended_ = true;
      fail(BOLTCCL_PEER_LOST,
           "rank {} lost the coordinator (rank 0, or the maker of the unique id) during "
           "start-up, while {}",
           rank_, awaited_);
    }
    has_ended_ = bulletin.failure.code != BOLTCCL_SUCCESS;
    bulletin.failure.raise();
    if (bulletin.parts.empty()) {
      awaited_ = std::move(bulletin.awaited);
    } else if (std::ssize(bulletin.parts) == size_) {
      parts_ = std::move(bulletin.parts);
    } else {
      fail(BOLTCCL_MISMATCH, "the coordinator counts {} ranks in the job, but rank {} counts {}",
           bulletin.parts.size(), rank_, size_);
    }
  }
}

// The host may be in this process, and must not end before it has told the others.
void RendezvousGuest::quit(const Error& cause) {
  if (has_ended_) return;
  tell(stream_, Mail::failing(cause));
  try {
    do {
      parts_.clear();
    } while (await_parts(echo_patience + (awaits_stragglers(cause) ? straggler_patience : 0s)));
  } catch (const Error&) {
    return;  // that is the echo
  }
}

}  // namespace boltccl::bootstrap
