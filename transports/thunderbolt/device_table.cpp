#include "thunderbolt/device_table.hpp"

#include <map>
#include <mutex>

#include "platform/fail.hpp"
#include "thunderbolt/slot.hpp"

namespace boltccl::thunderbolt::device_table {
namespace {

struct Entry {
  bool claimed = false;
  std::size_t bulk_ceiling = greatest_bulk_slot;
  std::vector<void*> parked_objects;
  platform::Mapping parked_memory;
};

struct Table {
  std::mutex mutex;
  std::map<std::string, Entry> entries;
};

// Never destroyed: links close during exit, and parked memory must stay mapped to the end.
Table& table() {
  static auto* const instance = new Table;
  return *instance;
}

}  // namespace

void claim(const std::string& device) {
  const std::lock_guard lock(table().mutex);
  Entry& entry = table().entries[device];
  if (!std::exchange(entry.claimed, true)) return;
  if (entry.parked_objects.empty()) {
    fail(BOLTCCL_LINK_FAILED,
         "this process already has a link open on the device. Close that first, and name each "
         "device once in the cabling");
  }
  fail(BOLTCCL_LINK_FAILED,
       "this process lost a link on the device, and touching it again could hang the system. "
       "Restart the process, or leave this cable out");
}

void give_back(const std::string& device) {
  const std::lock_guard lock(table().mutex);
  table().entries[device].claimed = false;
}

void park(const std::string& device, std::vector<void*> objects, platform::Mapping memory) {
  const std::lock_guard lock(table().mutex);
  Entry& entry = table().entries[device];
  entry.parked_objects = std::move(objects);
  entry.parked_memory = std::move(memory);
}

std::size_t bulk_ceiling(const std::string& device) {
  const std::lock_guard lock(table().mutex);
  return table().entries[device].bulk_ceiling;
}

void lower_bulk_ceiling(const std::string& device, std::size_t slot_bytes) {
  const std::lock_guard lock(table().mutex);
  table().entries[device].bulk_ceiling = slot_bytes;
}

}  // namespace boltccl::thunderbolt::device_table
