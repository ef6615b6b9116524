#pragma once

#include <array>
#include <optional>
#include <string>

#include "engine/executor.hpp"
#include "engine/queue.hpp"

namespace boltccl::engine {

// A communicator's collectives: it numbers them, runs them in order, and finds out when the ranks
// are not making the same ones. Calls that find that throw Error(BOLTCCL_MISMATCH).
class Sequencer {
 public:
  Sequencer(std::span<const std::unique_ptr<Channel>> channels, int rank,
            collectives::Planner planner);

  void submit(CollectivePart& part);
  bool advance();
  [[nodiscard]] int pending() const { return queue_.size(); }
  [[nodiscard]] bool busy() const { return !queue_.empty(); }
  [[nodiscard]] std::uint32_t completed() const { return static_cast<std::uint32_t>(completed_); }

  // Whether the next call is one that a gate can start at any moment.
  [[nodiscard]] bool is_gated() const { return busy() && queue_.front().request->gate != nullptr; }
  [[nodiscard]] bool is_waiting_for(int peer) const;
  [[nodiscard]] std::string describe_current() const;
  // Why no more collectives can run, if a peer has closed.
  [[nodiscard]] const Error* ending() const { return ending_ ? &ending_->error : nullptr; }

  [[nodiscard]] Stamp last_completed() const {
    return {completed(), digest_of_call(completed()).value_or(0)};
  }
  // The peer has closed after call `last`, so later ones fail with `error`.
  void hear_close(Channel& channel, const Stamp& last, const Error& error);
  [[gnu::noinline]] void fail_all(const Error& error);

  // Ranks that disagree may all be waiting, with no data to show it. So one that has waited for a
  // while tells its peers which call it is in, and they compare.
  void check_stall(Clock::time_point now);
  void hear_stall(Channel& channel, const Stamp& stamp);
  // Data that the last calls left unread also shows a disagreement.
  void check_leftovers() const;

 private:
  struct Ending {
    std::uint32_t last;
    Error error;
  };

  // A peer has gone past this call without its part in it. Only that peer knows what it called
  // instead, so it gets a moment to raise the error itself.
  struct Suspicion {
    int peer;
    Clock::time_point until;
  };

  [[nodiscard]] std::uint32_t current() const { return completed() + 1; }
  // Call numbers wrap on the wire.
  [[nodiscard]] std::int64_t unwrap(std::uint32_t number) const {
    return completed_ + static_cast<std::int32_t>(number - completed());
  }
  [[nodiscard]] bool is_past_end() const { return ending_ && is_later(current(), ending_->last); }
  [[nodiscard]] std::optional<std::uint64_t> digest_of_call(std::uint32_t number) const;
  [[noreturn, gnu::noinline]] void disagree(int peer, std::uint32_t number,
                                            const std::string& theirs,
                                            std::optional<std::uint64_t> mine) const;
  [[gnu::noinline]] void explain(const StrayData& stray);
  void suspect(int peer);
  void report_stall(const Channel& channel) const;
  void start_next();
  [[gnu::noinline]] void start_survey(const collectives::Call& call);
  [[gnu::noinline]] void adopt_survey(collectives::Call& call) const;

  std::span<const std::unique_ptr<Channel>> channels_;
  int rank_;
  PlanCache plans_;
  Executor executor_;
  Queue<CollectivePart> queue_;
  bool running_ = false;
  std::int64_t completed_ = 0;
  std::array<Stamp, 256> recent_{};
  std::optional<Suspicion> suspicion_;
  std::optional<Ending> ending_;

  // Ranks that forward uneven blocks must learn their lengths first, by an all-gather.
  CollectivePart survey_;
  std::vector<std::size_t> pair_bytes_;
  bool surveying_ = false;

  std::uint32_t watched_call_ = 0;
  Clock::time_point next_stall_notice_;
};

}  // namespace boltccl::engine
