#include "command/setup/setup.hpp"

#include <algorithm>

#include "command/doctor/findings.hpp"
#include "command/output.hpp"
#include "command/setup/apply.hpp"
#include "command/setup/key.hpp"
#include "command/status.hpp"

namespace boltccl::command::setup {
namespace {

Seconds time_limit(const Options& options) {
  return Seconds(options.source.timeout) + doctor::login_time;
}

std::optional<Network> pool_in(const std::string& text) {
  if (text.empty()) return std::nullopt;
  const std::optional<Network> pool = Network::parse(text);
  if (!pool || pool->prefix < 8 || pool->prefix > 30 || pool->is_loopback() ||
      pool->address >> 24 == 0 || pool->address >> 24 >= 224) {
    refuse(
        "--subnet takes a range of ordinary addresses from /8 to /30, such as 10.77.0.0/24, "
        "not '{}'",
        text);
  }
  return pool;
}

Plan make_plan(const Cluster& cluster, const Options& options) {
  Plan plan;
  plan_network(cluster, pool_in(options.subnet), plan);
  Words hosts;
  for (const doctor::Host& host : cluster.hosts()) {
    if (host.unreachable.empty() && !host.same_as) hosts.push_back(host.name);
  }
  if (hosts.size() < 2) return plan;
  if (options.source.from.empty()) {
    plan_keys(read_keys(hosts, time_limit(options), plan), plan);
    return plan;
  }
  std::vector<KeyFile> none;
  for (const std::string& host : hosts) none.push_back({host});
  plan_keys(none, plan);
  plan.assumptions.emplace_back(
      "a capture holds no job keys, so this takes the hosts to have none, and replaces none");
  return plan;
}

void print_remarks(const char* label, const Words& remarks) {
  for (const std::string& remark : remarks) print(comment(fmt::format("{}: {}", label, remark)));
}

// Faults that no command mends, such as a bad cable.
Words left_for_hands(const Cluster& cluster) {
  const Words covered = {"no-ipv4",  "subnet-mismatch", "bridge-loop", "unreachable",
                         "same-mac", "cables-unknown",  "not-a-mac"};
  Words remarks;
  for (const doctor::Finding& finding : doctor::examine(cluster)) {
    const bool lone_end = cluster.size() == 1 && finding.code == "other-mac";
    if ((finding.severity == doctor::Severity::fault && !doctor::has(covered, finding.code)) ||
        lone_end) {
      remarks.push_back(fmt::format("{}. Fix: {}", finding.message, finding.fix));
    }
  }
  return remarks;
}

int report_failures(const Words& failures) {
  for (const std::string& failure : failures) complain(doctor::printable(failure));
  return exit_fault;
}

int carry_out(const Plan& plan, const Options& options) {
  if (!plan.obstacles.empty() || !plan.assumptions.empty() || !plan.hazards.empty()) {
    return report_failures({"changed nothing, for the reasons at the top"});
  }
  const Applied applied = apply_steps(plan.steps, time_limit(options));
  print(applied.account(plan.steps.size()));
  if (!applied.failures.empty()) return report_failures(applied.failures);

  // A command can succeed and still not take effect.
  const Plan rest = make_plan(Cluster(doctor::survey(options.source).capture), options);
  Words failures = rest.obstacles;
  for (const Step& step : rest.steps) {
    failures.push_back(fmt::format("{} still needs `{}`", step.host, step.command));
  }
  if (!failures.empty()) return report_failures(failures);
  print("# The hosts show the changes. Next: boltccl doctor --output hosts.json\n");
  return exit_sound;
}

}  // namespace

int run(const Options& options) {
  if (options.apply && !options.source.from.empty()) {
    refuse("--apply needs the hosts as they are now; use --hosts or --hostfile, not --from");
  }
  pool_in(options.subnet);  // refused before any host is visited
  const Cluster cluster(doctor::survey(options.source).capture);
  const Plan plan = make_plan(cluster, options);
  print_remarks("Incomplete", plan.obstacles);
  print_remarks("Assumed", plan.assumptions);
  print_remarks("Careful", plan.hazards);
  print_remarks("By hand", left_for_hands(cluster));
  const int status = plan.obstacles.empty() ? exit_sound : exit_fault;
  if (plan.steps.empty()) {
    print(status == exit_sound ? "# No command is needed.\n" : "# No command can be given.\n");
    return status;
  }
  if (std::ranges::any_of(plan.steps, &Step::needs_root)) {
    print("# macOS forgets the ifconfig settings at a restart, so run boltccl setup after one.\n");
  }
  print(script_of(plan.steps));
  if (options.apply) return carry_out(plan, options);
  print(undo_of(plan.steps));
  print(fmt::format("\n# Nothing was changed.{}\n",
                    options.source.from.empty() ? " To run these commands, add --apply." : ""));
  return status;
}

}  // namespace boltccl::command::setup
