#include "settings/launch.hpp"

#include <algorithm>
#include <array>

#include "platform/fail.hpp"
#include "settings/variables.hpp"

namespace boltccl::settings {
namespace {

constexpr int last_port = 65535;

// `seen` is the variable that shows which launcher is at work.
Variable need(std::initializer_list<const char*> names, const Variable& seen) {
  if (auto variable = find_variable(names)) return *variable;
  fail(BOLTCCL_INVALID_SETTING, "{} is set, but {} is not", seen.name, *std::prev(names.end()));
}

HostPort host_and_port(const Variable& variable) {
  const std::size_t colon = variable.value.rfind(':');
  std::string host = variable.value.substr(0, colon);
  const bool bracketed = host.size() > 2 && host.front() == '[' && host.back() == ']';
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (colon == std::string::npos || host.empty() ||
      (!bracketed && host.find(':') != std::string::npos)) {
    variable.refuse("host:port, such as 10.0.0.1:32323 or [fd00::1]:32323");
  }
  const Variable port{"the port in " + variable.name, variable.value.substr(colon + 1)};
  return {host, static_cast<std::uint16_t>(port.as_integer(1, last_port))};
}

Launch place(const Variable& rank, int size) {
  Launch launch;
  launch.size = size;
  launch.rank = rank.as_integer(0, size - 1);
  if (const auto coordinator = find_variable({"BOLTCCL_COORDINATOR"})) {
    launch.coordinator = host_and_port(*coordinator);
  }
  return launch;
}

Launch place(const char* rank, const char* size, const Variable& seen) {
  return place(need({rank}, seen), need({size}, seen).as_integer(1, BOLTCCL_MAX_RANKS));
}

bool is_all_local(const Launch& launch, const char* local_size) {
  const auto local = find_variable({local_size});
  return launch.size == 1 || (local && local->as_integer(1, launch.size) == launch.size);
}

Launch by_boltccl(const Variable& seen, const Settings& /*settings*/) {
  Launch launch = place("BOLTCCL_RANK", "BOLTCCL_WORLD_SIZE", seen);
  if (launch.size > 1) need({"BOLTCCL_COORDINATOR"}, seen);
  return launch;
}

Launch by_mlx(const Variable& rank, const Settings& settings) {
  if (!settings.cabling) need({"JACCL_IBV_DEVICES", "MLX_IBV_DEVICES"}, rank);
  Launch launch = place(rank, settings.cabling->size());
  if (!launch.coordinator) {
    launch.coordinator = host_and_port(need({"JACCL_COORDINATOR", "MLX_JACCL_COORDINATOR"}, rank));
  }
  return launch;
}

// MASTER_PORT itself belongs to PyTorch's store.
Launch by_torchrun(const Variable& seen, const Settings& /*settings*/) {
  Launch launch = place("RANK", "WORLD_SIZE", seen);
  if (const auto run = find_variable({"TORCHELASTIC_RUN_ID"})) launch.run = run->value;
  if (launch.coordinator) return launch;
  const int port = need({"MASTER_PORT"}, seen).as_integer(1, last_port);
  if (is_all_local(launch, "LOCAL_WORLD_SIZE")) {
    launch.job = fmt::format("torchrun {}", port);
  } else {
    launch.coordinator = {need({"MASTER_ADDR"}, seen).value,
                          static_cast<std::uint16_t>(port < last_port ? port + 1 : port - 1)};
  }
  return launch;
}

Launch by_mpirun(const Variable& seen, const Settings& /*settings*/) {
  Launch launch = place("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", seen);
  if (const auto run = find_variable({"PMIX_NAMESPACE"})) launch.run = run->value;
  if (launch.coordinator) return launch;
  if (!is_all_local(launch, "OMPI_COMM_WORLD_LOCAL_SIZE")) {
    fail(BOLTCCL_INVALID_SETTING,
         "mpirun has spread this job over several hosts, so it must say where rank 0 is: add "
         "-x BOLTCCL_COORDINATOR=host:port");
  }
  launch.job = "mpirun " + need({"PMIX_NAMESPACE"}, seen).value;
  return launch;
}

// A launcher shows itself by either of its variables, and has started this process if it set both.
struct Launcher {
  const char* rank;
  const char* size;  // the same as `rank` if that is sign enough
  Launch (*read)(const Variable& seen, const Settings& settings);
};

constexpr std::array launchers = {
    Launcher{"BOLTCCL_RANK", "BOLTCCL_WORLD_SIZE", by_boltccl},
    Launcher{"JACCL_RANK", "JACCL_RANK", by_mlx}, Launcher{"MLX_RANK", "MLX_RANK", by_mlx},
    Launcher{"RANK", "WORLD_SIZE", by_torchrun},
    Launcher{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_RANK", by_mpirun}};

}  // namespace

bool is_launched_rank() {
  return std::ranges::any_of(launchers, [](const Launcher& launcher) {
    return find_variable({launcher.rank}) && find_variable({launcher.size});
  });
}

Launch read_launch(const Settings& settings) {
  for (const Launcher& launcher : launchers) {
    if (const auto seen = find_variable({launcher.rank, launcher.size})) {
      return launcher.read(*seen, settings);
    }
  }
  fail(BOLTCCL_INVALID_SETTING,
       "this process does not know its rank: start it with 'boltccl run -n N -- PROGRAM', mpirun, "
       "torchrun or mlx.launch, or set BOLTCCL_RANK, BOLTCCL_WORLD_SIZE and BOLTCCL_COORDINATOR");
}

}  // namespace boltccl::settings
