#include "troupe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <mutex>
#include <numeric>
#include <sstream>

namespace boltccl::testing {
namespace {

// So that no child inherits a pipe that is being made for another.
std::mutex& spawning() {
  static std::mutex mutex;
  return mutex;
}

[[noreturn]] void complain(int puppet, std::string_view expected, const Reply& reply) {
  throw std::logic_error(fmt::format("expected {} from host{}, but got {}: {}", expected, puppet,
                                     reply.result, reply.text));
}

// The first line, without the name of the function that failed.
std::string cause_of(const Reply& reply) {
  const std::string line = reply.text.substr(0, reply.text.find('\n'));
  return line.substr(line.find(": ") + 1);
}

}  // namespace

sim::Spec cabling_of(Fabric fabric, int hosts) {
  sim::Spec spec = fabric == Fabric::ring ? sim::ring(hosts) : sim::mesh(hosts);
  spec.delay = false;
  return spec;
}

Troupe::Troupe(Stage stage) : stage_(std::move(stage)), puppets_(stage_.size), cast_(stage_.size) {
  if (stage_.fabric >= Fabric::mesh) {
    cluster_ = std::make_unique<sim::Cluster>(
        stage_.cabling.value_or(cabling_of(stage_.fabric, stage_.size)));
  }
  std::iota(cast_.begin(), cast_.end(), 0);
  members_ = cast_;
  for (const int puppet : cast_) restart(puppet);
}

Troupe Troupe::joined(Stage stage) {
  Troupe troupe(std::move(stage));
  troupe.begin_joining(troupe.cast_);
  troupe.hear_success(troupe.cast_);
  return troupe;
}

std::string Troupe::name_of(int puppet) const {
  return fmt::format("rank {} on host{}", std::ranges::find(members_, puppet) - members_.begin(),
                     puppet);
}

void Troupe::restart(int puppet) {
  Command command = {PUPPET};
  Variables variables = {{"BOLTCCL_HOST", fmt::format("host{}", puppet)},
                         {"BOLTCCL_RANK", std::to_string(puppet)},
                         {"BOLTCCL_TIMEOUT", std::to_string(stage_.timeout.count())},
                         {"BOLTCCL_STARTUP_TIMEOUT", "90"}};
  if (cluster_) {
    for (const auto& variable : cluster_->environment(puppet)) variables.insert(variable);
  } else {
    variables["BOLTCCL_TRANSPORT"] = fabric_names.at(static_cast<std::size_t>(stage_.fabric));
  }
  if (stage_.adjust) stage_.adjust(puppet, command, variables);
  const std::lock_guard lock(spawning());
  puppets_.at(puppet) = std::make_unique<Child>(command, variables);
}

void Troupe::begin_joining(const Cast& cast, std::optional<int> maker) {
  cast_ = members_ = cast;
  const std::string id = run({maker.value_or(cast_[0])}, stage_.spans_hosts ? "id 1" : "id 0")[0];
  for (std::size_t rank = 0; rank < cast_.size(); ++rank)
    tell({cast_[rank]}, fmt::format("join {} {} {}", rank, cast_.size(), id));
}

void Troupe::tell(const Cast& cast, const std::string& order) {
  for (const int puppet : cast) process(puppet).write(order + "\n");
}

Reply Troupe::hear(int puppet) {
  const std::string line = process(puppet).read_line();
  if (!line.starts_with("= ")) {
    process(puppet).close_input();
    throw std::runtime_error(
        fmt::format("host{} printed:\n{}\n{}", puppet, line, process(puppet).finish().output));
  }
  std::istringstream words(line.substr(2));
  Reply reply;
  Clock::rep ticks = 0;
  words >> reply.result >> ticks;
  reply.time += Clock::duration(ticks);
  std::getline(words.ignore(), reply.text);
  std::ranges::replace(reply.text, '\t', '\n');
  return reply;
}

std::vector<std::string> Troupe::hear_success(const Cast& cast) {
  std::vector<std::string> texts;
  for (const int puppet : cast) {
    const Reply reply = hear(puppet);
    if (reply.result != BOLTCCL_SUCCESS) complain(puppet, "success", reply);
    texts.push_back(reply.text);
  }
  return texts;
}

std::vector<std::string> Troupe::run(const Cast& cast, const std::string& order) {
  tell(cast, order);
  return hear_success(cast);
}

Reply Troupe::hear_failure(const Cast& cast, boltccl_result_t result,
                           const std::vector<std::string>& words) {
  std::optional<Reply> last;
  for (const int puppet : cast) {
    const Reply reply = hear(puppet);
    const std::string cause = cause_of(reply);
    if (reply.result != result ||
        !std::ranges::all_of(words, [&](const auto& word) { return contains(cause, word); })) {
      complain(puppet, fmt::format("{} with {}", boltccl_result_name(result), words), reply);
    }
    if (last && cause != cause_of(*last))
      complain(puppet, "the same cause as " + last->text, reply);
    if (!last || reply.time > last->time) last = reply;
  }
  return last.value();
}

void Troupe::doom(int puppet, Blow blow, int call, int microseconds) {
  run({puppet}, fmt::format("doom {} {} {}", static_cast<int>(blow), call, microseconds));
}

Clock::time_point Troupe::await_blow(int puppet, Blow blow) {
  const Reply reply = hear(puppet);
  if (reply.text != "struck") complain(puppet, "a blow", reply);
  if (blow == Blow::stop) {
    siginfo_t stopped{};
    EXPECT(::waitid(P_PID, static_cast<id_t>(process(puppet).id()), &stopped, WSTOPPED) == 0);
  }
  return reply.time;
}

std::string Troupe::lose(int puppet) {
  std::erase(cast_, puppet);
  return name_of(puppet);
}

std::string Troupe::kill(int puppet) {
  ::kill(process(puppet).id(), SIGKILL);  // but not its children
  return lose(puppet);
}

void Troupe::hear_recovery(bool was_lost_meanwhile) {
  const std::vector<std::string> old_ranks = hear_success(cast_);
  EXPECT(std::ranges::count(old_ranks, old_ranks[0]) == std::ssize(old_ranks));
  std::istringstream words(old_ranks[0]);
  Cast survivors;
  for (int rank = 0; words >> rank;) survivors.push_back(members_.at(rank));
  members_ = survivors;
  if (was_lost_meanwhile && members_ != cast_) {
    tell(cast_, work(0, until_failure));
    for (const int puppet : cast_) {
      const Reply reply = hear(puppet);
      if (reply.result != BOLTCCL_PEER_LOST) complain(puppet, "a second loss", reply);
    }
    return recover();
  }
  EXPECT(members_ == cast_);
  run("sum 3");
}

void Troupe::recover() {
  tell(cast_, "shrink");
  hear_recovery();
}

void Troupe::finish() {
  run("destroy");
  run("audit");
  for (const int puppet : cast_) process(puppet).close_input();
  for (const int puppet : cast_) {
    const Ending ending = process(puppet).finish();
    if (ending.status != 0) complain(puppet, "a clean exit", {ending.status, {}, ending.output});
  }
  if (!cluster_) return;
  for (const sim::Violation& violation : cluster_->violations())
    throw std::logic_error(violation.message);
  if (cast_.size() == puppets_.size()) EXPECT(cluster_->leaked_objects().total() == 0);
}

Troupe meeting_at(int port, int size, const std::function<Variables(int)>& own) {
  const auto adjust = [=](int puppet, Command& /*command*/, Variables& variables) {
    for (const auto& [name, value] : own(puppet)) variables[name] = value;
    variables["BOLTCCL_WORLD_SIZE"] = std::to_string(size);
    variables["BOLTCCL_COORDINATOR"] = fmt::format("127.0.0.1:{}", port);
  };
  return Troupe({.size = size, .adjust = adjust});
}

std::string work(std::uint64_t seed, int calls, std::size_t bytes, int kind) {
  return fmt::format("work {} {} {} {}", seed, calls, bytes, kind);
}

void on_fabrics(const std::vector<Fabric>& fabrics, const std::function<void(Fabric)>& scenario) {
  run_threads(static_cast<int>(fabrics.size()), [&](int index) {
    try {
      scenario(fabrics[index]);
    } catch (const std::exception& error) {
      const char* name = fabric_names.at(static_cast<std::size_t>(fabrics[index]));
      throw std::runtime_error(fmt::format("on {}: {}", name, error.what()));
    }
  });
}

void on_each_fabric(const std::function<void(Fabric)>& scenario) {
  on_fabrics({Fabric::shm, Fabric::tcp, Fabric::mesh, Fabric::ring}, scenario);
}

void on_thunderbolt(const std::function<void(Fabric)>& scenario) {
  on_fabrics({Fabric::mesh, Fabric::ring}, scenario);
}

void on_each_link(int size, const RankBody& body) {
  for (const char* transport : {"shm", "tcp"}) run_ranks(size, {.transport = transport}, body);
  sim::Spec spec = cabling_of(Fabric::mesh, size);
  spec.unique_names = true;
  sim::Cluster cluster(spec);
  cluster.enter();
  run_ranks(size, {.transport = "thunderbolt"}, body);
  EXPECT(cluster.live_objects().total() == 0);
}

}  // namespace boltccl::testing
