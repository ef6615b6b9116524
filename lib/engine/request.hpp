#pragma once

#include <boltccl/error.hpp>

#include <atomic>
#include <optional>
#include <span>

#include "collectives/call.hpp"
#include "engine/gate.hpp"
#include "engine/queue.hpp"
#include "engine/reduction.hpp"
#include "platform/waiting.hpp"

namespace boltccl::engine {

// The state of one call, which is done when all its parts are. Guarded by the node's lock, except
// that its owner may read it freely once done() is true.
class Request {
 public:
  void begin(int parts) {
    parts_ = parts;
    status = {};
    finished = nullptr;
    done_.store(false, std::memory_order_relaxed);
  }

  // The request may be freed as soon as its last part finishes.
  void finish_part() {
    if (--parts_ > 0) return;
    if (gate != nullptr) release(*gate, error ? error->code() : BOLTCCL_SUCCESS);
    if (finished != nullptr) finished->push(*this);
    if (sleeper != nullptr) sleeper->ring();
    done_.store(true, std::memory_order_release);
  }
  void fail_part(const Error& failure) {
    if (!error) error = failure;
    finish_part();
  }

  [[nodiscard]] bool done() const { return done_.load(std::memory_order_acquire); }

  std::optional<Error> error;
  boltccl_status_t status{};
  bool awaited = false;  // a thread is blocked on it
  const platform::Bell* sleeper = nullptr;
  const boltccl_gate_t* gate = nullptr;

  // One with a callback joins this queue when it is done, and the callback frees it.
  Queue<Request>* finished = nullptr;
  Request* next = nullptr;
  void (*callback)(void* owner) = nullptr;
  void* owner = nullptr;

 private:
  int parts_ = 0;
  std::atomic<bool> done_ = false;
};

// The parts that a request can have.

struct CollectivePart {
  collectives::Call call;
  std::uint64_t digest = 0;
  const std::byte* input = nullptr;
  std::byte* output = nullptr;
  Reduction reduction = {};
  bool outgrows_cache = false;
  Coding coding = {};  // if the call is coded

  Request* request = nullptr;
  CollectivePart* next = nullptr;
};

struct SendPart {
  std::span<const std::byte> data;
  int peer = 0;
  int tag = 0;

  Request* request = nullptr;
  SendPart* next = nullptr;
  std::optional<std::uint32_t> number = {};  // once it is opened
  std::size_t sent = 0;
  std::size_t allowed = 0;
  bool needs_grant = false;
};

struct ReceivePart {
  std::span<std::byte> space;
  int source = 0;
  int tag = 0;

  Request* request = nullptr;
  ReceivePart* next = nullptr;
};

}  // namespace boltccl::engine
