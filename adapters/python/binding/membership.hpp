// A communicator as Python needs it: any thread or signal handler may close it at any time, and
// what is left open is closed at exit. The GIL guards everything here.
#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <optional>

#include "array.hpp"
#include "operations.hpp"

namespace boltccl::python {

// How a call ended. The thread that ends it sets `done` last, and needs no GIL.
struct Outcome {
  std::optional<Error> error;
  Status status{};
  std::atomic<bool> done = false;
};

struct BackgroundCall {
  Arrays arrays;
  std::shared_ptr<Outcome> outcome = std::make_shared<Outcome>();
  Request request = {};  // last, so that it ends before the arrays are released
};

class Membership {
 public:
  // While there is one, the communicator is not destroyed.
  class Lease {
   public:
    enum class For : std::uint8_t { new_call, earlier_call };

    explicit Lease(std::shared_ptr<Membership> membership, For purpose = For::new_call);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    const Communicator& operator*() const { return *membership_->comm_; }
    const Communicator* operator->() const { return &**this; }

   private:
    std::shared_ptr<Membership> membership_;
  };

  explicit Membership(Communicator comm);
  Membership(const Membership&) = delete;
  Membership& operator=(const Membership&) = delete;
  ~Membership();

  // Calls in progress are aborted, and the last of them to return destroys the communicator.
  void close();
  void abort();
  // Keeps a call that nobody will wait for, until its outcome is in or the communicator is gone.
  void adopt(std::unique_ptr<BackgroundCall> call) { adopted_.push_back(std::move(call)); }

  [[nodiscard]] bool is_closed() const { return closed_; }
  [[nodiscard]] bool is_being_destroyed() const { return destroying_; }
  [[nodiscard]] bool is_inherited() const { return fork_depth_ != fork_depth(); }

  const int rank;
  const int size;
  std::optional<double> deadline;
  std::optional<Error> timeout;  // if that is why it was aborted
  Operations operations;

 private:
  static std::list<Membership*>& everyone();
  std::optional<Error> destroy();
  void destroy_quietly();
  void release_finished();

  std::optional<Communicator> comm_;
  int fork_depth_ = fork_depth();
  int leases_ = 0;
  bool closed_ = false;
  bool destroying_ = false;
  std::list<std::unique_ptr<BackgroundCall>> adopted_;
  std::size_t calls_since_sweep_ = 0;
};

}  // namespace boltccl::python
