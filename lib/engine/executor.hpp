#pragma once

#include <limits>
#include <vector>

#include "engine/channel.hpp"
#include "engine/plan.hpp"
#include "engine/request.hpp"

namespace boltccl::engine {

// Runs one collective call at a time, by the rules in collectives/schedule.hpp.
class Executor {
 public:
  // `channels` has an entry for each rank.
  explicit Executor(std::span<const std::unique_ptr<Channel>> channels);

  // The part and the plan stay in use until the call is finished.
  void start(const CollectivePart& part, const Plan& plan, std::uint32_t number);
  // Moves each step and link on by at most a piece, and says whether any moved. May throw
  // StrayData.
  bool advance();
  // True once every piece is written, and those that were sent have left.
  [[nodiscard]] bool finished();

  // Whether the call still needs data from `peer`, or has some for it.
  [[nodiscard]] bool awaits(int peer) const;
  [[nodiscard]] bool owes(int peer) const;

 private:
  // How far a step has been written, or sent to one target.
  struct Cursor {
    static constexpr std::size_t past_all = std::numeric_limits<std::size_t>::max() / 2;

    std::size_t bytes = 0;
    std::size_t piece = 0;

    [[nodiscard]] bool finished() const { return piece == past_all; }
  };

  using Step = collectives::Step;

  bool send(const Plan::Route& route);
  bool write(std::uint32_t index);
  std::size_t copy(const Step& step, std::size_t offset, std::size_t most);
  std::size_t fold(const Step& step, std::size_t offset, std::size_t most);
  [[nodiscard]] bool only_copies(const Step& step) const;
  [[gnu::noinline]] void transcode(const Step& step, std::size_t offset, std::size_t bytes);
  [[nodiscard]] int divisor(const Step& step) const {
    return step.partial || step.sources.count == 1 ? 1 : static_cast<int>(channels_.size());
  }

  [[nodiscard]] const Plan::Leg* next_in_turn(const Plan::Route& route, bool outgoing) const;
  [[nodiscard]] bool is_unblocked(const Step& step, std::size_t piece) const;
  [[nodiscard]] std::size_t piece_end(const Step& step, const Cursor& cursor) const;
  void finish_piece(const Step& step, Cursor& cursor);
  [[nodiscard]] std::byte* address(const Step& step, collectives::Place place, std::size_t offset);
  [[nodiscard]] Stamp stamp(const Plan::Route& route) const {
    return {number_, part_->digest | route.lengths};
  }
  [[nodiscard]] bool streams(const Step& step) const;

  std::span<const std::unique_ptr<Channel>> channels_;
  const CollectivePart* part_ = nullptr;
  const Plan* plan_ = nullptr;
  std::uint32_t number_ = 0;
  std::vector<Cursor> written_;  // by step
  std::vector<Cursor> sent_;     // by target
  std::size_t unfinished_ = 0;
  bool flushed_ = true;
  std::vector<const std::byte*> inputs_;
  platform::Mapping scratch_;
  std::byte token_{};  // what an empty piece carries
};

}  // namespace boltccl::engine
