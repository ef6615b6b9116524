#include "platform/placement.hpp"

#include <hwloc.h>

#include <cstdlib>

#include "platform/fail.hpp"

namespace boltccl::platform {
namespace {

using CpuSet = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

CpuSet make_cpu_set() { return {hwloc_bitmap_alloc(), hwloc_bitmap_free}; }

// hwloc's plug-ins find GPUs and PCI devices. Loading them takes longer than starting a job, and
// only a variable prevents it.
hwloc_topology_t make_topology_without_plugins() {
  constexpr const char* variable = "HWLOC_PLUGINS_PATH";
  const bool was_set = std::getenv(variable) != nullptr;
  ::setenv(variable, "", 0);
  hwloc_topology_t topology = nullptr;
  const int result = hwloc_topology_init(&topology);
  if (!was_set) ::unsetenv(variable);
  if (result != 0) fail_system("start hwloc");
  return topology;
}

int core_depth(hwloc_topology_t topology) {
  return hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
}

}  // namespace

Cores::Cores() : topology_(make_topology_without_plugins(), hwloc_topology_destroy) {
  hwloc_topology_t topology = topology_.get();
  // This component visits each core in turn, and waits for every busy one.
  hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
  if (hwloc_topology_load(topology) != 0) fail_system("find this machine's cores");

  const CpuSet allowed = make_cpu_set();
  if (hwloc_get_cpubind(topology, allowed.get(), HWLOC_CPUBIND_THREAD) == 0 &&
      hwloc_topology_restrict(topology, allowed.get(), 0) != 0) {
    fail_system("find the cores that this process may use");
  }
}

int Cores::count() const {
  return static_cast<int>(hwloc_get_nbobjs_by_depth(topology_.get(), core_depth(topology_.get())));
}

std::string Cores::model() const {
  hwloc_obj_t part = hwloc_get_obj_by_type(topology_.get(), HWLOC_OBJ_PU, 0);
  for (; part != nullptr; part = part->parent) {
    if (const char* name = hwloc_obj_get_info_by_name(part, "CPUModel")) return name;
  }
  return {};
}

void Cores::bind_to_share(int share, int shares) const {
  hwloc_topology_t topology = topology_.get();
  const int cores = count();
  if (cores < shares && shares % cores != 0) return;
  const CpuSet mine = make_cpu_set();
  // Neighbouring ranks talk most, so they are not the ones to share a core.
  const int first = cores < shares ? share % cores : share * cores / shares;
  const int end = cores < shares ? first + 1 : (share + 1) * cores / shares;
  for (int core = first; core < end; ++core) {
    const hwloc_obj* found =
        hwloc_get_obj_by_depth(topology, core_depth(topology), static_cast<unsigned>(core));
    hwloc_bitmap_or(mine.get(), mine.get(), found->cpuset);
  }
  hwloc_set_cpubind(topology, mine.get(), HWLOC_CPUBIND_THREAD);
}

}  // namespace boltccl::platform
