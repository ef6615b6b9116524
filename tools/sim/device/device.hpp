// This process's view of the cluster: its devices, and the contexts opened on them.
#pragma once

#include <fmt/core.h>
#include <infiniband/verbs.h>

#include <atomic>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "sim/state.hpp"

#define BOLTCCL_SIM_VERB __attribute__((visibility("default")))

namespace boltccl::sim {

// Apple's library reports Darwin's numbers, so this one does on every system.
namespace darwin {
inline constexpr int no_memory = 12;
inline constexpr int bad_address = 14;
inline constexpr int busy = 16;
inline constexpr int invalid = 22;
inline constexpr int timed_out = 60;
inline constexpr int not_supported = 102;
}  // namespace darwin

inline constexpr int thunderbolt = 100;  // the node type, transport type and link layer
inline constexpr int gid_table_length = 1024;
inline constexpr int max_completions = 4096;
inline constexpr std::size_t max_region_bytes = 16'384'000;

class Attachment;
class QueuePair;

struct Device : ibv_device {
  Attachment* attachment;
  Port* port;
};

// The cluster that the environment names. One process is in one cluster at a time, but contexts
// keep an earlier one alive.
class Attachment : public std::enable_shared_from_this<Attachment> {
 public:
  // The devices of this process's host. Throws if the environment names no cluster.
  static std::vector<ibv_device*> visible_devices();

  Attachment(const platform::Descriptor& shared, const Header& header);

  [[nodiscard]] const State& state() const { return state_; }

 private:
  State state_;
  std::vector<Device> devices_;
};

// All zero where the table has no entry.
ibv_gid gid_of(const Port& port, int index);

// Holds one of a device's limited objects.
struct ReleaseSlot {
  void operator()(std::atomic<pid_t>* slot) const { *slot = 0; }
};
using Slot = std::unique_ptr<std::atomic<pid_t>, ReleaseSlot>;

struct Domain : ibv_pd {
  Slot slot;
  int users = 0;
};

struct Region : ibv_mr {
  Slot slot;
  bool writable = false;
};

struct CompletionQueue : ibv_cq {
  Slot slot;
  std::vector<QueuePair*> users;
  int outstanding = 0;  // requests that will complete here
};

enum class Activity : std::uint8_t { none, managing, posting, destroying };

struct Context : ibv_context {
  Context(Device& opened, Slot held);

  // Reports a broken rule, unless the profile lacks that rule. Returns whether it applies.
  template <class... Args>
  bool violate(Rule rule, fmt::format_string<Args...> format, Args&&... args) const {
    if (!is_strict() && !is_in_technote(rule)) return false;
    report(rule, fmt::format(format, std::forward<Args>(args)...));
    return true;
  }
  [[gnu::cold]] void report(Rule rule, const std::string& detail) const;

  [[nodiscard]] bool is_strict() const { return header.profile != Profile::tn3205; }
  [[nodiscard]] bool is_port_up() const { return (state.cable_faults(port) & downing_faults) == 0; }
  // Applies the rule against release calls after a loss.
  void check_release(const char* call) const;

  // A key is a serial number, followed by the region's place in `regions`.
  [[nodiscard]] const Region* find_region(std::uint32_t key) const {
    const Region* region = regions[key % regions.size()];
    return region && region->lkey == key ? region : nullptr;
  }

  std::shared_ptr<Attachment> attachment;
  const State& state;
  Header& header;
  Port& port;
  Slot slot;
  std::uint32_t cuts_when_opened;
  std::atomic<bool> saw_loss = false;  // a query showed the port down after a cut
  std::atomic<Activity> activity = Activity::none;

  int children = 0;  // protection domains and completion queues
  std::uint32_t regions_registered = 0;
  std::array<Region*, Slots::capacity> regions = {};
  std::vector<QueuePair*> queue_pairs;
};

inline Context& context_of(ibv_context* context) { return *static_cast<Context*>(context); }

// Gives one thread the context, and reports an overlap that the real library may not survive.
class Turn {
 public:
  Turn(Context& context, Activity activity) : context_(context) {
    Activity other = Activity::none;
    if (!context.activity.compare_exchange_strong(other, activity, std::memory_order_acquire)) {
      wait(activity, other);
    }
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { context_.activity.store(Activity::none, std::memory_order_release); }

 private:
  void wait(Activity activity, Activity other);

  Context& context_;
};

}  // namespace boltccl::sim
