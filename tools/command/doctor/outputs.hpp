// One reader for each probe. Each adds what `text` tells to `host`, skips lines that it does not
// know, such as a pasted prompt, and returns false if it recognised nothing.
#pragma once

#include <string>

#include "command/doctor/host.hpp"

namespace boltccl::command::doctor {

// Throws if the JSON is malformed.
bool read_ports(const std::string& text, Host& host);
bool read_port_names(const std::string& text, Host& host);
bool read_devices(const std::string& text, Host& host);
bool read_device_states(const std::string& text, Host& host);
bool read_interfaces(const std::string& text, Host& host);
bool read_addresses(const std::string& text, Host& host);
bool read_rdma_switch(const std::string& text, Host& host);
bool read_version(const std::string& text, Host& host);
bool read_system(const std::string& text, Host& host);
bool read_routes(const std::string& text, Host& host);
bool read_login(const std::string& text, Host& host);

}  // namespace boltccl::command::doctor
