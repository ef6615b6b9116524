#pragma once

#include <boltccl/transport.hpp>

#include <optional>
#include <vector>

#include "thunderbolt/cable.hpp"

namespace boltccl::thunderbolt {

// A link over all the cables between two hosts. Each message fills one slot, on the cable with the
// least left to send, and one sequence puts the messages of all lanes back in order.
class StripedLink final : public Link {
 public:
  explicit StripedLink(std::vector<Cable> cables);

  [[nodiscard]] std::span<Cable> cables() { return cables_; }

  [[nodiscard]] LinkTraits traits() const override { return traits_; }
  [[nodiscard]] std::string ends() const override;
  std::optional<std::size_t> send(const Header& header,
                                  std::span<const std::byte> payload) override;
  bool flush() override;
  bool next(Envelope& envelope) override;
  std::span<const std::byte> view() override { return unreleased_; }
  void release(std::size_t bytes) override;
  void tend(Clock::time_point now) override;
  void forsake() override;
  bool close() override;

 private:
  struct Place {
    Cable* cable = nullptr;
    Lane* lane = nullptr;
  };

  template <class Action>
  void on_each_cable(Action action);
  Place choose(std::size_t bytes);
  Place find_next();
  void finish_message() const;

  std::vector<Cable> cables_;
  LinkTraits traits_;
  std::size_t round_bytes_ = 0;  // the least that is worth a bulk slot on every cable
  std::size_t round_slots_ = 0;
  std::size_t round_slots_left_ = 0;
  std::uint32_t sent_ = 0;
  std::uint32_t delivered_ = 0;
  Place current_;
  std::span<const std::byte> unreleased_;
  std::optional<Clock::time_point> last_tended_;
  std::uint32_t sent_at_tend_ = 0;
  bool idle_ = false;  // nothing was sent between the last two tends
  bool closing_ = false;
  std::optional<Clock::time_point> drained_at_;
};

}  // namespace boltccl::thunderbolt
