#include "platform/cache.hpp"

#include <hwloc.h>

#include <algorithm>
#include <memory>

namespace boltccl::platform {
namespace {

std::size_t measure() {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) return 0;
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(topology,
                                                                          hwloc_topology_destroy);
  // Otherwise hwloc moves the calling thread from core to core.
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  if (hwloc_topology_load(topology) != 0) return 0;
  std::size_t largest = 0;
  for (int depth = 0; depth < hwloc_topology_get_depth(topology); ++depth) {
    const hwloc_obj* part = hwloc_get_obj_by_depth(topology, depth, 0);
    if (hwloc_obj_type_is_dcache(part->type) != 0) {
      largest = std::max<std::size_t>(largest, part->attr->cache.size);
    }
  }
  return largest;
}

}  // namespace

std::size_t largest_cache_bytes() {
  static const std::size_t bytes = measure();
  return bytes;
}

}  // namespace boltccl::platform
