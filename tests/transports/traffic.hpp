// Checked traffic between the two ends of a link. Whatever breaks the contract is thrown as a
// std::logic_error, so that it is told apart from a link's own Error, on any thread.
#pragma once

#include <boltccl/transport.hpp>

#include <random>
#include <stdexcept>
#include <thread>

#include "thread_pairing.hpp"

namespace boltccl::contract {

inline void insist(bool holds, const char* rule) {
  if (!holds) throw std::logic_error(rule);
}

// Repeats `step` until it returns true.
template <class Step>
void until(Step step) {
  const Clock::time_point deadline = Clock::now() + patience;
  while (!step()) {
    insist(Clock::now() < deadline, "the link made no progress");
    std::this_thread::yield();
  }
}

using Sizes = std::vector<std::size_t>;
inline constexpr std::size_t largest_payload = std::size_t{5} << 20;

inline std::span<const std::byte> payload(std::size_t number, std::size_t bytes) {
  constexpr std::size_t shifts = 1021;
  static const std::vector<std::uint64_t> noise = [] {
    std::vector<std::uint64_t> words((largest_payload + shifts) / 8 + 1);
    std::ranges::generate(words, std::mt19937_64(1));
    return words;
  }();
  return std::as_bytes(std::span(noise)).subspan(number % shifts, bytes);
}

inline Header header(std::size_t number, std::size_t offset) {
  return {number, offset, ~(number * 0x9e3779b97f4a7c15)};
}

// Sends payloads of the given sizes, each in as many messages as the link makes of it.
class Sender {
 public:
  Sender(Link& link, Sizes sizes)
      : link_(link), sizes_(std::move(sizes)), piece_bytes_(link.traits().piece_bytes) {}

  // Sends until the link is full. True once everything is on its way.
  bool step() {
    while (number_ < sizes_.size()) {
      const auto rest = payload(number_, sizes_[number_]).subspan(offset_);
      const auto piece = rest.first(std::min(rest.size(), piece_bytes_ - offset_ % piece_bytes_));
      lent_.assign(piece.begin(), piece.end());
      const std::optional<std::size_t> taken = link_.send(header(number_, offset_), lent_);
      if (!taken) break;
      std::fill_n(lent_.begin(), std::min(*taken, lent_.size()), std::byte{0});  // ours again
      insist(*taken <= piece.size(), "send took more than it was given");
      insist(*taken > 0 || piece.empty(), "send took nothing of a payload");
      offset_ += *taken;
      if (offset_ < sizes_[number_]) continue;
      offset_ = 0;
      ++number_;
    }
    return link_.flush() && number_ == sizes_.size();
  }

  [[nodiscard]] std::size_t sent() const { return number_; }

 private:
  Link& link_;
  Sizes sizes_;
  std::size_t piece_bytes_;
  std::vector<std::byte> lent_;
  std::size_t number_ = 0;
  std::size_t offset_ = 0;
};

enum class Manner : std::uint8_t { whole_views, part_views, reads, mixed };

// Takes what a Sender with the same sizes sends, and checks every header and byte.
class Receiver {
 public:
  Receiver(Link& link, Sizes sizes, Manner manner = Manner::whole_views)
      : link_(link), sizes_(std::move(sizes)), manner_(manner) {}

  // Takes all that has arrived. True once that is everything.
  bool step() {
    while (number_ < sizes_.size()) {
      if (!begin()) return false;
      while (left_ > 0) {
        if (!take()) return false;
      }
      begun_ = false;
      if (offset_ < sizes_[number_]) continue;
      offset_ = 0;
      ++number_;
    }
    return true;
  }

  // Begins a message, and releases none of it.
  bool begin() {
    Envelope envelope;
    if (begun_ || !link_.next(envelope)) return begun_;
    insist(envelope.header == header(number_, offset_), "a header changed or came out of turn");
    insist(envelope.bytes <= sizes_[number_] - offset_, "a message grew");
    insist(envelope.bytes > 0 || sizes_[number_] == 0, "a message lost its payload");
    left_ = envelope.bytes;
    begun_ = true;
    return true;
  }

 private:
  bool take() {
    const Manner manner = manner_ == Manner::mixed ? static_cast<Manner>(random_() % 3) : manner_;
    const std::size_t most = manner == Manner::whole_views ? left_ : 1 + random_() % left_;
    std::span<const std::byte> part;
    if (manner == Manner::reads) {
      landing_.resize(most);
      const std::size_t bytes = link_.read(landing_);
      insist(bytes <= most, "read overran its landing place");
      part = std::span(landing_).first(bytes);
    } else {
      part = link_.view();
      insist(part.size() <= left_, "view reached past its message");
      part = part.first(std::min(part.size(), most));
    }
    if (part.empty()) return false;
    const std::byte* expected = payload(number_, sizes_[number_]).data() + offset_;
    insist(std::memcmp(part.data(), expected, part.size()) == 0, "a payload changed");
    if (manner != Manner::reads) link_.release(part.size());
    offset_ += part.size();
    left_ -= part.size();
    return true;
  }

  Link& link_;
  Sizes sizes_;
  Manner manner_;
  std::minstd_rand random_{7};
  std::vector<std::byte> landing_;
  std::size_t number_ = 0;
  std::size_t offset_ = 0;
  std::size_t left_ = 0;
  bool begun_ = false;
};

// Sizes from nothing to `largest`, with every magnitude equally likely.
inline Sizes random_sizes(std::size_t count, std::size_t largest, unsigned seed) {
  std::mt19937 random(seed);
  Sizes sizes(count);
  for (std::size_t& size : sizes) size = random() % ((largest >> random() % 20) + 1);
  return sizes;
}

// Both ends of a link. Since no call blocks, one thread can drive the two.
class Ends {
 public:
  Ends(Transport& first, Transport& second, Meeting& meeting) {
    auto outcomes = meeting.run(
        [&](int side, Pairing& pairing) { return (side == 0 ? first : second).connect(pairing); });
    links_ = {outcomes[0].get(), outcomes[1].get()};
  }

  Link& operator[](int side) const { return *links_[side]; }

  // Steps every sender and receiver, and tends the link, until they have all finished.
  template <class... Workers>
  void finish(Workers&&... workers) const {
    until([&] {
      tend();
      return (static_cast<int>(workers.step()) & ...) != 0;
    });
  }

  void transfer(int from, const Sizes& sizes, Manner manner = Manner::whole_views) const {
    finish(Sender(*links_[from], sizes), Receiver(*links_[1 - from], sizes, manner));
  }

  void tend() const {
    for (const auto& link : links_) link->tend(Clock::now());
  }

  void close() {
    until([&] {
      for (auto& link : links_) {
        if (link && link->close()) link.reset();
      }
      return !links_[0] && !links_[1];
    });
  }

  void destroy(int side) { links_[side].reset(); }

 private:
  std::array<std::unique_ptr<Link>, 2> links_;
};

}  // namespace boltccl::contract
