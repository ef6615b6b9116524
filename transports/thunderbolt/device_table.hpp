// What this process knows of its devices: which are open, which parked, and which have had to fall
// back to smaller slots. Any thread may call.
#pragma once

#include <string>
#include <vector>

#include "platform/memory.hpp"

namespace boltccl::thunderbolt::device_table {

// Throws if the device is open or parked.
void claim(const std::string& device);
void give_back(const std::string& device);
// Keeps the claim, the verbs objects and the memory that the device may yet write, until exit.
void park(const std::string& device, std::vector<void*> objects, platform::Mapping memory);

// A failed warm-up puts the driver at some risk, so a slot size that has failed is not tried again.
std::size_t bulk_ceiling(const std::string& device);
void lower_bulk_ceiling(const std::string& device, std::size_t slot_bytes);

}  // namespace boltccl::thunderbolt::device_table
