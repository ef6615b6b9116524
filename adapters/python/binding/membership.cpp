#include "membership.hpp"

namespace boltccl::python {

Membership::Lease::Lease(std::shared_ptr<Membership> membership, For purpose)
    : membership_(std::move(membership)) {
  if (membership_->is_inherited()) refuse("a forked child cannot use its parent's communicator");
  if (membership_->closed_ && purpose == For::new_call) refuse("the communicator is closed");
  ++membership_->leases_;
}

Membership::Lease::~Lease() {
  if (--membership_->leases_ == 0 && membership_->closed_) membership_->destroy_quietly();
  if (!membership_->adopted_.empty()) membership_->release_finished();
}

Membership::Membership(Communicator comm)
    : rank(comm.rank()), size(comm.size()), comm_(std::move(comm)) {
  everyone().push_back(this);
}

Membership::~Membership() {
  everyone().remove(this);
  destroy_quietly();
}

// To its peers, a rank that exits with a communicator open is lost. Python does not free every
// object, so those that are left close once it has finished, after all of the program's own code.
std::list<Membership*>& Membership::everyone() {
  static auto* const all = [] {
    Py_AtExit([] {
      for (Membership* each : everyone()) {
        if (each->leases_ == 0 && !each->is_inherited()) each->comm_.reset();
      }
    });
    return new std::list<Membership*>;
  }();
  return *all;
}

void Membership::close() {
  if (std::exchange(closed_, true)) return;
  if (leases_ > 0) return abort();
  const std::optional<Error> disagreement = destroy();
  raise_if_interrupted();
  if (disagreement) throw Error(*disagreement);
}

void Membership::abort() {
  if (comm_ && !is_inherited()) comm_->abort();
}

std::optional<Error> Membership::destroy() {
  if (!comm_) return std::nullopt;
  Communicator comm = *std::exchange(comm_, std::nullopt);
  std::optional<Error> failure;
  destroying_ = true;
  try {
    const Unlocked unlocked;
    comm.close();
  } catch (const Error& error) {
    failure = error;
  }
  destroying_ = false;
  std::exchange(adopted_, {}).clear();
  return failure;
}

void Membership::destroy_quietly() {
  const nb::error_scope keep_pending_exception;
  destroy();
}

void Membership::release_finished() {
  // A long list is swept less often, so that no call pays for more than a few entries.
  constexpr std::size_t entries_per_call = 64;
  if (++calls_since_sweep_ * entries_per_call < adopted_.size()) return;
  calls_since_sweep_ = 0;
  // Releasing an array may run Python code that comes back here, so the list is put right first.
  decltype(adopted_) finished;
  for (auto next = adopted_.begin(); next != adopted_.end();) {
    const auto call = next++;
    if ((*call)->outcome->done) finished.splice(finished.end(), adopted_, call);
  }
}

}  // namespace boltccl::python
