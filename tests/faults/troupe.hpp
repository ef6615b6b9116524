// A job of processes that a test directs line by line; puppet.cpp lists the orders. Each puppet is
// a host of its own, named "hostN". What is not as expected throws, so any thread may direct one.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "blow.hpp"
#include "platform/clock.hpp"
#include "sim/cluster.hpp"
#include "support/child.hpp"
#include "support/expect.hpp"
#include "support/ranks.hpp"
#include "support/usage.hpp"

namespace boltccl::testing {

// The last two are simulated Thunderbolt, with TCP where there is no cable.
enum class Fabric : std::uint8_t { shm, tcp, mesh, ring };
inline constexpr std::array fabric_names = {"shm", "tcp", "mesh", "ring"};

// The shortest silence that a busy machine does not cause by itself.
inline constexpr Seconds short_timeout{sanitized ? 8 : 4};

inline constexpr auto past_the_timeout =
    std::chrono::duration_cast<std::chrono::milliseconds>(1.2 * short_timeout);

// With a wire that takes no time, which spares the cores.
sim::Spec cabling_of(Fabric fabric, int hosts);

struct Stage {
  Fabric fabric = Fabric::shm;
  int size = 4;
  Seconds timeout{1e6};  // so that a failure that is noticed was not noticed by its silence
  std::optional<sim::Spec> cabling = {};  // in place of the fabric's own
  std::function<void(int puppet, Command&, Variables&)> adjust = {};
  bool spans_hosts = false;
};

struct Reply {
  int result = 0;
  Clock::time_point time;
  std::string text;
};

// Puppets, by the number that each has from the start.
using Cast = std::vector<int>;

class Troupe {
 public:
  // They have yet to join.
  explicit Troupe(Stage stage);
  static Troupe joined(Stage stage);

  // Those who are left, by rank.
  [[nodiscard]] const Cast& cast() const { return cast_; }
  [[nodiscard]] sim::Cluster& cluster() { return *cluster_; }
  [[nodiscard]] Child& process(int puppet) { return *puppets_.at(puppet); }
  // Such as "rank 1 on host3".
  [[nodiscard]] std::string name_of(int puppet) const;

  void restart(int puppet);
  // Ranks are given in the order of `cast`. Each owes a reply. The first makes the id, unless told.
  void begin_joining(const Cast& cast, std::optional<int> maker = {});

  void tell(const Cast& cast, const std::string& order);
  Reply hear(int puppet);
  // All must succeed.
  std::vector<std::string> hear_success(const Cast& cast);
  std::vector<std::string> run(const Cast& cast, const std::string& order);
  std::vector<std::string> run(const std::string& order) { return run(cast_, order); }
  // All must fail with `result`, for one cause that mentions each of `words`. Returns the last.
  Reply hear_failure(const Cast& cast, boltccl_result_t result,
                     const std::vector<std::string>& words);

  void doom(int puppet, Blow blow, int call, int microseconds);
  // Returns when the blow fell.
  Clock::time_point await_blow(int puppet, Blow blow);
  // Takes it out of the cast, and returns the name that it had.
  std::string lose(int puppet);
  std::string kill(int puppet);

  // The cast shrinks to itself, and works. It may take a second go if one `was_lost_meanwhile`.
  void hear_recovery(bool was_lost_meanwhile = false);
  void recover();
  // They close and exit, leaving nothing behind, having broken no rule of the devices.
  void finish();

 private:
  Stage stage_;
  std::unique_ptr<sim::Cluster> cluster_;
  std::vector<std::unique_ptr<Child>> puppets_;
  Cast cast_;
  Cast members_;  // of the communicator, by rank
};

// Its puppets meet by their environment, which `own` completes.
Troupe meeting_at(int port, int size, const std::function<Variables(int puppet)>& own);

// Random calls of up to about `bytes`, of one RandomCall::Kind or of all.
inline constexpr int until_failure = -1;
std::string work(std::uint64_t seed, int calls, std::size_t bytes = 8 << 10, int kind = -1);

// Side by side, since they mostly wait.
void on_fabrics(const std::vector<Fabric>& fabrics, const std::function<void(Fabric)>& scenario);
void on_each_fabric(const std::function<void(Fabric)>& scenario);
void on_thunderbolt(const std::function<void(Fabric)>& scenario);

// For ranks as threads: runs them by shared memory, by TCP and on a simulated mesh.
void on_each_link(int size, const RankBody& body);

}  // namespace boltccl::testing
