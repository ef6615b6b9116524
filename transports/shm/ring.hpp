// A ring of messages in shared memory, with one writer and one reader.
//
// A message is a Record and its payload. The reader polls the record's stamp, so a small message
// arrives in the one cache line that announces it. A stamp is the record's position, which never
// repeats, mixed with a random salt, which keeps old payload from passing for one.
//
// A longer payload travels in a shuttle if the writer holds one, and otherwise follows its record.
// Messages do not wrap: the last of a lap runs into spare room at the end.
#pragma once

#include <boltccl/transport.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "platform/fail.hpp"
#include "platform/memory.hpp"
#include "shm/shuttles.hpp"

namespace boltccl::shm {

struct Record {
  std::atomic<std::uint64_t> stamp;
  Header header;
  std::uint32_t bytes;
  std::uint32_t shuttle;
};

// What both ends agree on.
struct Geometry {
  std::uint64_t salt = 0;
  std::size_t lap_bytes = 0;
  std::size_t largest_payload = 0;
};

class Ring {
 public:
  struct Signals {
    alignas(platform::cache_line) std::atomic<std::uint64_t> released;
    alignas(platform::cache_line) std::atomic<bool> reader_asleep;
  };

  static std::size_t footprint(const Geometry& geometry) {
    return sizeof(Signals) + capacity(geometry);
  }

  Ring(std::byte* memory, const Geometry& geometry, Shuttles& shuttles)
      : signals_(reinterpret_cast<Signals*>(memory)),
        records_(memory + sizeof(Signals)),
        geometry_(geometry),
        shuttles_(shuttles) {}

  [[nodiscard]] std::atomic<bool>& reader_asleep() const { return signals_->reader_asleep; }
  [[nodiscard]] std::uint64_t position() const { return lap_start_ + offset_; }

 protected:
  static constexpr std::size_t line = 64;

  static std::size_t capacity(const Geometry& geometry) {
    return geometry.lap_bytes + extent(geometry.largest_payload);
  }
  // Longer payloads start on a line of their own, for the vector loads that follow.
  static std::size_t payload_offset(std::size_t bytes) {
    return sizeof(Record) + bytes <= line ? sizeof(Record) : line;
  }
  static std::size_t extent(std::size_t bytes) {
    return platform::round_up(payload_offset(bytes) + bytes, platform::cache_line);
  }

  [[nodiscard]] std::uint64_t stamp() const { return position() ^ geometry_.salt; }
  [[nodiscard]] Record& record() const { return *reinterpret_cast<Record*>(records_ + offset_); }
  [[nodiscard]] std::byte* payload(std::size_t bytes) const {
    return records_ + offset_ + payload_offset(bytes);
  }
  void step_over(std::size_t bytes) {
    offset_ += extent(bytes);
    if (offset_ < geometry_.lap_bytes) return;
    offset_ = 0;
    lap_start_ += capacity(geometry_);
  }

  Signals* signals_;
  std::byte* records_;
  Geometry geometry_;
  Shuttles& shuttles_;

 private:
  std::uint64_t lap_start_ = 0;
  std::size_t offset_ = 0;
};

class Writer : public Ring {
 public:
  using Ring::Ring;

  std::optional<std::size_t> write(const Header& header, std::span<const std::byte> data) {
    const std::size_t bytes = std::min(data.size(), geometry_.largest_payload);
    const std::uint32_t shuttle = sizeof(Record) + bytes > line ? shuttles_.best() : Shuttles::none;
    const std::size_t in_ring = shuttle == Shuttles::none ? bytes : 0;
    const std::uint64_t end = position() + extent(in_ring);
    if (end > limit_) {
      limit_ = signals_->released.load(std::memory_order_acquire) + capacity(geometry_);
      if (end > limit_) return std::nullopt;
    }
    if (shuttle != Shuttles::none) {
      shuttles_.let_best_go();
      std::memcpy(shuttles_.data(shuttle), data.data(), bytes);
    } else if (bytes > 0) {
      std::memcpy(payload(bytes), data.data(), bytes);
    }
    record().header = header;
    record().bytes = static_cast<std::uint32_t>(bytes);
    record().shuttle = shuttle;
    record().stamp.store(stamp(), std::memory_order_release);
    step_over(in_ring);
    // Takes the next record's line now, while this message is on its way.
    if (position() + line <= limit_) record().bytes = 0;
    return bytes;
  }

 private:
  std::uint64_t limit_ = 0;  // the reader's line is fetched only when this runs out
};

class Reader : public Ring {
 public:
  using Ring::Ring;

  bool next(Envelope& envelope) {
    if (record().stamp.load(std::memory_order_acquire) != stamp()) return false;
    envelope = {record().header, record().bytes};
    shuttle_ = record().shuttle;
    if (envelope.bytes > geometry_.largest_payload || shuttle_ > Shuttles::none) {
      fail(BOLTCCL_LINK_FAILED, "the ring is damaged: a message claims {} bytes in buffer {}",
           envelope.bytes, shuttle_);
    }
    const bool in_ring = shuttle_ == Shuttles::none;
    unread_ = {in_ring ? payload(envelope.bytes) : shuttles_.data(shuttle_), envelope.bytes};
    // These lines cross while the message finds its call.
    for (std::size_t at = 0; at < std::min(envelope.bytes, prefetched_bytes); at += line)
      __builtin_prefetch(&unread_[at]);
    step_over(in_ring ? envelope.bytes : 0);
    release(0);
    return true;
  }

  [[nodiscard]] std::span<const std::byte> unread() const { return unread_; }

  void release(std::size_t bytes) {
    unread_ = unread_.subspan(bytes);
    if (!unread_.empty()) return;
    if (shuttle_ != Shuttles::none) shuttles_.keep(shuttle_);
    signals_->released.store(position(), std::memory_order_release);
  }

 private:
  static constexpr std::size_t prefetched_bytes = 1024;

  std::span<const std::byte> unread_;
  std::uint32_t shuttle_ = Shuttles::none;
};

}  // namespace boltccl::shm
