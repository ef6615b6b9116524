// Each message goes on the strand that has had the least wire time. The receiver keeps the same
// account, so it knows where the next message is without a sequence number.
#include "tcp/braided_link.hpp"

#include <algorithm>

#include "platform/clock.hpp"

namespace boltccl::tcp {
namespace {

// Short enough that a piece spreads over several strands.
constexpr std::size_t longest_turn = 64 << 10;

// In whole numbers, so that every machine counts alike.
class Rota {
 public:
  void add(double rate) { strands_.push_back({static_cast<std::uint64_t>(1e13 / rate) + 1, 0}); }

  [[nodiscard]] std::size_t due() const { return due_; }

  void charge(std::size_t bytes) {
    strands_[due_].busy += (bytes + sizeof(Envelope)) * strands_[due_].per_byte;
    const auto least = std::ranges::min_element(strands_, {}, &Account::busy);
    due_ = static_cast<std::size_t>(least - strands_.begin());
    const std::uint64_t common = least->busy;
    for (Account& strand : strands_) strand.busy -= common;
  }

 private:
  struct Account {
    std::uint64_t per_byte;
    std::uint64_t busy;
  };

  std::vector<Account> strands_;
  std::size_t due_ = 0;
};

class BraidedLink final : public Link {
 public:
  explicit BraidedLink(std::vector<std::unique_ptr<Link>> strands)
      : strands_(std::move(strands)), traits_(strands_[0]->traits()), reading_(strands_[0].get()) {
    traits_.rate = 0;
    for (const auto& strand : strands_) {
      traits_.rate += strand->traits().rate;
      sending_.add(strand->traits().rate);
    }
    receiving_ = sending_;
  }

  [[nodiscard]] LinkTraits traits() const override { return traits_; }

  [[nodiscard]] std::string ends() const override {
    std::string text;
    for (const auto& strand : strands_) text += (text.empty() ? "" : ", ") + strand->ends();
    return text;
  }

  std::optional<std::size_t> send(const Header& header,
                                  std::span<const std::byte> payload) override {
    const auto taken = strands_[sending_.due()]->send(
        header, payload.first(std::min(payload.size(), longest_turn)));
    // The peer cannot get to this strand while an earlier message is held up on another.
    if (taken) {
      sending_.charge(*taken);
    } else {
      flush();
    }
    return taken;
  }

  bool flush() override {
    bool flushed = true;
    for (const auto& strand : strands_) flushed = strand->flush() && flushed;
    return flushed;
  }

  bool next(Envelope& envelope) override {
    reading_ = strands_[receiving_.due()].get();
    if (!reading_->next(envelope)) return false;
    receiving_.charge(envelope.bytes);
    return true;
  }

  std::span<const std::byte> view() override { return reading_->view(); }
  void release(std::size_t bytes) override { reading_->release(bytes); }
  std::size_t read(std::span<std::byte> landing) override { return reading_->read(landing); }
  int arm() override { return reading_->arm(); }

  Clock::time_point excuse(Clock::time_point heard, Seconds beat) override {
    Clock::time_point latest;
    for (const auto& strand : strands_) latest = std::max(latest, strand->excuse(heard, beat));
    return latest;
  }

 private:
  std::vector<std::unique_ptr<Link>> strands_;
  LinkTraits traits_;
  Rota sending_;
  Rota receiving_;
  Link* reading_;
};

}  // namespace

std::unique_ptr<Link> make_braided_link(std::vector<std::unique_ptr<Link>> strands) {
  return std::make_unique<BraidedLink>(std::move(strands));
}

}  // namespace boltccl::tcp
