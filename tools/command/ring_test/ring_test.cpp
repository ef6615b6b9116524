#include "command/ring_test/ring_test.hpp"

#include <cstdlib>

#include "command/bench/relaunch.hpp"
#include "command/output.hpp"
#include "command/ring_test/examiner.hpp"
#include "command/ring_test/plugs.hpp"
#include "command/ring_test/report.hpp"
#include "command/status.hpp"
#include "settings/launch.hpp"

namespace boltccl::command::ring_test {
namespace {

constexpr int most_ranks = 32;
constexpr double longest_soak = 30 * 24 * 3600;

void check_options(const Options& options) {
  const auto require_within = [](const char* flag, double value, double low, double high) {
    if (low <= value && value <= high) return;
    refuse("{} is {}, but must be from {} to {} seconds", flag, value, low, high);
  };
  require_within("--duration", options.duration, 0, longest_soak);
  require_within("--timeout", options.timeout, 0.1, 3600);
}

void check_ranks(int ranks) {
  if (ranks < 2 || ranks > most_ranks) {
    refuse("ring-test takes 2 to {} ranks, not {}", most_ranks, ranks);
  }
}

std::string choose_transport(const Options& options) {
  const settings::Settings settings = settings::load_settings(nullptr);
  const bool cabled = settings.cabling && settings.cabling->has_cables();
  std::string name =
      options.launch.transport.empty() ? settings.transport : options.launch.transport;
  if (name == "auto") return cabled ? "thunderbolt" : "tcp";
  if (name == "thunderbolt" && !cabled) {
    refuse("no cables are listed. Give a hostfile, which boltccl doctor --output writes");
  }
  return name;
}

int publish(const Survey& survey) {
  const Options& options = survey.options;
  print(report_text(survey));
  if (!options.json_path.empty()) send_home(options.json_path, report_json(survey));
  if (!options.html_path.empty()) send_home(options.html_path, report_html(survey));
  return survey.is_sound() ? exit_sound : exit_fault;
}

int examine_as_rank(const Options& options) {
  const Host host = inspect_this_host();
  Survey survey{options, clock_of_rank(options.launch.simulation), choose_transport(options)};
  // The ports of the host that runs a simulation have nothing to do with its cables.
  const bool has_ports = survey.has_cables() && !survey.clock.simulated();
  const doctor::HostCapture ports = has_ports ? look_at_own_ports() : doctor::HostCapture{};
  Communicator comm =
      Communicator::from_environment({survey.has_cables() ? "tcp" : survey.transport, ""});
  require_launched_ranks(options.launch, comm.size());
  check_ranks(comm.size());
  if (comm.rank() == 0)
    require_reports_savable(options.launch, options.json_path, options.html_path);
  survey.hosts = gather_hosts(comm, host);
  survey.links = list_links(survey.hosts, survey.has_cables());
  if (has_ports) identify_plugs(comm, ports, survey);

  Team team(std::move(comm), survey);
  examine(team, survey);
  // Only the speaker fails, so that no launcher ends it before it has reported.
  int status = exit_sound;
  try {
    if (team.speaks()) status = publish(survey);
  } catch (const Error& error) {
    complain(error.what());
    status = exit_status_of(error);
  }
  if (team.speaks() && team.anyone_hangs()) declare_ranks_stuck();
  // A probe that hangs is still using the communicator, which must then not be destroyed.
  if (team.has_hung_probes()) std::_Exit(status);
  return status;
}

}  // namespace

int run(const Options& options, const std::vector<std::string>& arguments) {
  check_options(options);
  if (settings::is_launched_rank()) return examine_as_rank(options);
  check_ranks(options.launch.rank_count());
  require_reports_savable(options.launch, options.json_path, options.html_path);
  Job job = job_of_this_program(options.launch, arguments, {options.json_path, options.html_path});
  job.keep_going = true;  // a pulled cable can crash a rank
  const int status = run_job(job);
  return status > exit_usage ? exit_fault : status;
}

}  // namespace boltccl::command::ring_test
