#include "command/launch/options.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "command/launch/random_text.hpp"
#include "command/status.hpp"
#include "platform/variables.hpp"

namespace boltccl::command {
namespace {

bool is_the_launchers(std::string_view name) {
  constexpr std::array names = {"BOLTCCL_RANK", "BOLTCCL_WORLD_SIZE", "BOLTCCL_KEY",
                                "BOLTCCL_LAUNCHER"};
  return std::ranges::find(names, name) != names.end();
}

void assign(Variables& variables, const std::string& setting, std::string_view source) {
  const std::size_t equals = setting.find('=');
  const std::string name = setting.substr(0, equals);
  if (name.empty()) refuse("{} takes NAME or NAME=VALUE, not '{:.80}'", source, setting);
  if (is_the_launchers(name)) refuse("{} cannot set {}; the launcher does", source, name);
  const char* value =
      equals == std::string::npos ? std::getenv(name.c_str()) : &setting[equals + 1];
  if (value == nullptr) refuse("{0} {1}: it is not set here; give {1}=VALUE", source, name);
  variables[name] = value;
}

}  // namespace

void settle_launch(LaunchOptions& options, bool timed) {
  settle_simulation(options, timed);
  if (options.hostfile.empty()) return;
  options.hosts = read_hostfile(options.hostfile, options.ranks);
  options.ranks = options.hosts->rank_count();
}

Variables job_variables(const LaunchOptions& options) {
  Variables variables;
  for (const std::string& setting : platform::variables_of_this_process()) {
    const std::string name = setting.substr(0, setting.find('='));
    if (name.starts_with("BOLTCCL_") && !is_the_launchers(name)) assign(variables, setting, "");
  }
  if (std::getenv(mlx_library_variable) != nullptr) assign(variables, mlx_library_variable, "");
  variables.erase("BOLTCCL_COORDINATOR");  // an inherited one belongs to another job
  if (options.hosts) {
    for (const std::string& setting : options.hosts->envs) {
      assign(variables, setting, options.hostfile);
    }
  }
  for (const std::string& setting : options.variables) assign(variables, setting, "--env");

  if (!options.transport.empty()) variables["BOLTCCL_TRANSPORT"] = options.transport;
  variables.emplace("BOLTCCL_TRANSPORT", "auto");
  variables["BOLTCCL_WORLD_SIZE"] = std::to_string(options.rank_count());
  variables["BOLTCCL_KEY"] = random_text(32);
  return variables;
}

}  // namespace boltccl::command
